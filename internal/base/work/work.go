// Package work runs tasks on a bounded number of goroutines.
package work

import (
	"context"
	"fmt"
	"path"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// Threads gives n, or the CPU count when n is not positive.
func Threads(n int) int {
	if n > 0 {
		return n
	}
	return runtime.GOMAXPROCS(0)
}

// Each calls task for each of 0 to n-1, starting them in order, at most
// threads at once. The first error or panic cancels the rest and is returned.
// A nil result means that every task ran to its end.
func Each(ctx context.Context, threads, n int, task func(ctx context.Context, i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(Threads(threads))
	for i := 0; i < n && running.Err() == nil; i++ {
		group.Go(func() error { return Guard(func() error { return task(running, i) }) })
	}
	err := group.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// Together runs tasks at once, each to its end, and returns the first error or panic.
func Together(tasks ...func() error) error {
	var group errgroup.Group
	for _, task := range tasks {
		group.Go(func() error { return Guard(task) })
	}
	return group.Wait()
}

// Guard calls f and returns its panic, if any, as an error that says where it arose.
func Guard(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("internal error, please report it: %v%s", r, panicStack())
		}
	}()
	return f()
}

// panicStack lists the calls that led to the panic being recovered, on one line, as a log needs it.
// Unlike the runtime's own trace, it has no arguments, which could be a user's values.
func panicStack() string {
	const ownFrames, mostFrames = 3, 32
	callers := make([]uintptr, mostFrames)
	frames := runtime.CallersFrames(callers[:runtime.Callers(ownFrames, callers)])
	var stack strings.Builder
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") {
			fmt.Fprintf(&stack, "; at %s (%s:%d)", path.Base(frame.Function), path.Base(frame.File), frame.Line)
		}
	}
	return stack.String()
}

// Sleep waits, and returns the context's error if that ends first.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
