package dumptext

import (
	"fmt"

	"golang.org/x/sync/semaphore"

	"github.com/rowproof/rowproof/internal/base/limits"
)

const (
	// CopiesOfARow is the most times that a row is in memory, on its way from a file into Parquet.
	CopiesOfARow = 8
	// ProgramSpace is the address space that the program takes before it reads anything.
	ProgramSpace = 3 << 29
)

// RowRoom is the memory for long rows, which all the threads share. A thread
// waits for its turn, so that many long rows take no more than the longest may.
type RowRoom struct {
	// most is the length of the longest row that can be read.
	most int
	free *semaphore.Weighted
}

// NewRowRoom gives the room that a program with so much address space has.
func NewRowRoom(addressSpace uint64) RowRoom {
	spare := max(addressSpace, ProgramSpace) - ProgramSpace
	most := int(min(max(spare/CopiesOfARow, LongRow), limits.Value))
	return RowRoom{most, semaphore.NewWeighted(int64(most))}
}

func (r RowRoom) exceeded() error {
	if r.most < limits.Value {
		return fmt.Errorf("the row's text has more than %d MiB, which is the most that fits under this ulimit -v. Raise that limit for a row of up to %d MiB", r.most>>20, limits.Value>>20)
	}
	return limits.Exceeded("the row's text", r.most, "bytes")
}
