// Package convert brings other ecosystems' tool lists and traces into a
// workspace, and writes contracts out as providers' tool lists.
//
// Tool lists are read by ReadTools and become files through Import. Traces are
// streamed by a TraceImporter. Export goes the other way. Each foreign format
// has a file of its own.
package convert
