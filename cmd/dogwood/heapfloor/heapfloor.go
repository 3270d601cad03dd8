// Package heapfloor keeps the garbage collector from running every few megabytes
// while little is alive. It imports nothing, so Go initialises it before the
// libraries that allocate at start-up.
package heapfloor

// Floor is never touched, so it takes no memory, but the collector paces itself by it.
var Floor = make([]byte, 48<<20)
