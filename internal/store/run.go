package store

import (
	"context"
	"reflect"
	"sync"
)

type runKey struct{}

// NewRun returns a context under which all paths share one reading of a
// cloud's settings, one set of credentials, and one read cache. Without it, each address gets its own.
func NewRun(ctx context.Context) context.Context {
	return context.WithValue(ctx, runKey{}, new(sync.Map))
}

// PerRun gives the run's one value of a type, in which a store keeps what its
// buckets share. The value starts as zero. Outside a run, each call gets a new one.
func PerRun[T any](ctx context.Context) *T {
	values, inRun := ctx.Value(runKey{}).(*sync.Map)
	if !inRun {
		return new(T)
	}
	value, _ := values.LoadOrStore(reflect.TypeFor[T](), new(T))
	return value.(*T)
}
