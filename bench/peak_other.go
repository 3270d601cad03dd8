//go:build !unix

package main

func (p *process) peakMiB() float64 { return 0 }
