package query

// DuckDB's bindings export all its symbols, for extensions that are loaded at run
// time. Dogwood loads none, and the table of names would add 7 MB to the binary.

// #cgo LDFLAGS: -Wl,--no-export-dynamic
import "C"
