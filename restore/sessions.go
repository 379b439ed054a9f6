package restore

import (
	"github.com/rowproof/rowproof/internal/mysql/load"
)

// sessions holds those that no task is using. It has room for all of them.
type sessions chan *load.Session

// borrowAll moves the sessions that are idle now into a pool of their own, beside one that the caller has.
// The caller must call giveBack once they are all in that pool again.
func (idle sessions) borrowAll(own *load.Session) (borrowed sessions, giveBack func()) {
	borrowed = make(sessions, cap(idle))
	borrowed <- own
	var others []*load.Session
	for {
		select {
		case s := <-idle:
			others = append(others, s)
			borrowed <- s
		default:
			return borrowed, func() {
				for _, s := range others {
					idle <- s
				}
			}
		}
	}
}
