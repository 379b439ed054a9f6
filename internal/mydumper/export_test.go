package mydumper

// SplitFinely lets small files be split as big ones are.
func (d *Dump) SplitFinely() { d.leastPiece = 1 << 10 }
