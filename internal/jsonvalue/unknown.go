package jsonvalue

// Unknown stands, in arguments, facts and results, for a value that was masked
// or not recorded. An expression that reads it ends with ErrUnknown.
var Unknown any = unknown{}

type unknown struct{}

func (unknown) String() string { return "(unknown)" }
