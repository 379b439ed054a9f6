package history

import (
	"fmt"
	"strings"

	"github.com/rowproof/rowproof/diff"
)

// Obstacle is why a table could not be read at a position.
type Obstacle struct {
	// Reason may be empty.
	Reason diff.Reason
	// Detail says what was found, and then in a second sentence what would remove it.
	Detail string
}

// Blocked returns an obstacle.
func Blocked(reason diff.Reason, format string, args ...any) *Obstacle {
	return &Obstacle{reason, fmt.Sprintf(format, args...)}
}

// Fact is the detail without its remedy, for a caller that has a better one.
func (o Obstacle) Fact() string {
	if end := strings.LastIndex(o.Detail, ". "); end >= 0 {
		return o.Detail[:end]
	}
	return o.Detail
}

// Spoiler is an obstacle to only some rows or columns of a table.
type Spoiler struct {
	Obstacle
	// Brief ends a sentence about what is unproved: "their parents were deleted".
	Brief string
}

const (
	// NewBaseline is the remedy for an obstacle that happened once.
	NewBaseline = "Take a new baseline"
	// ThenNewBaseline follows a remedy that helps only from now on.
	ThenNewBaseline = ", then take a new baseline"
)

// ForCopy returns the obstacle with a remedy that suits a copy, which takes no baseline.
func (o Obstacle) ForCopy() Obstacle {
	const when = " again once the copy and its allowed delay are past that point"
	o.Detail = strings.NewReplacer(NewBaseline, "Check"+when, ThenNewBaseline, ", then check"+when).Replace(o.Detail)
	return o
}
