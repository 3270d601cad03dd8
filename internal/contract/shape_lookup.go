package contract

// Missing follows a path of fields, through lists. It returns the first that the
// schema cannot have, with the names that it does have there; else "".
func (s *Shape) Missing(path []string) (name string, known []string) { return s.lookUp(path) }
