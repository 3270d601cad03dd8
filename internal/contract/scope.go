package contract

// Scope is what an expression sees.
type Scope struct{}
