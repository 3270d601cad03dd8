package shell

// Prepare builds the table of programs, which the first command would otherwise wait for.
func Prepare() { programs() }
