package parquet

import (
	"encoding/binary"
	"slices"
)

// A long page's bytes, and what they encode, come through queues. A queue that
// meets wrong bytes just ends early, so its reader checks only the count that it gets.

// queue gives a sequence a little at a time.
type queue[T any] struct {
	held []T
	at   int
	// more appends some values, or none at the end. missing is how many the queue's reader lacks.
	more func(held []T, missing int) []T
}

// peek gives the next values, which are valid until the next peek. They are fewer only at the end.
func (q *queue[T]) peek(count int) []T {
	if len(q.held)-q.at < count {
		q.fill(count)
	}
	return q.held[q.at:min(q.at+count, len(q.held))]
}

func (q *queue[T]) fill(count int) {
	if q.at > 0 {
		q.held = q.held[:copy(q.held, q.held[q.at:])]
		q.at = 0
	}
	for had := -1; had < len(q.held) && len(q.held) < count; {
		had = len(q.held)
		q.held = q.more(q.held, count-had)
	}
}

// take is like peek, and moves on.
func (q *queue[T]) take(count int) (values []T, whole bool) {
	values = q.peek(count)
	q.at += len(values)
	return values, len(values) == count
}

// pass moves past some values without holding them all.
func (q *queue[T]) pass(count int) (whole bool) {
	for whole = true; count > 0 && whole; count -= batchValues {
		_, whole = q.take(min(count, batchValues))
	}
	return whole
}

func queueOf(data []byte) *queue[byte] {
	return &queue[byte]{held: slices.Clone(data), more: func(held []byte, _ int) []byte { return held }}
}

// runQueue is [decodeRuns] a little at a time.
func runQueue[T byte | int32](in *queue[byte], width, count int) *queue[T] {
	var left int // of the run
	var packed bool
	var repeated T
	beginRun := func() bool {
		header, n := binary.Uvarint(in.peek(binary.MaxVarintLen64))
		if n <= 0 || header>>1 == 0 || header > 1<<32 || width > 32 {
			return false
		}
		in.at += n
		if packed = header&1 == 1; packed {
			left = 8 * int(header>>1)
			return true
		}
		data, whole := in.take((width + 7) / 8)
		value := bitsAt(data, 0, uint(8*len(data)))
		left, repeated = int(header>>1), T(value)
		return whole && value>>width == 0
	}
	return &queue[T]{more: func(held []T, _ int) []T {
		if count == 0 || left == 0 && !beginRun() {
			count = 0
			return held
		}
		next := min(left, count, batchValues)
		longer := slices.Grow(held, next)[:len(held)+next]
		values := longer[len(held):]
		if !packed {
			for i := range values {
				values[i] = repeated
			}
		} else if data, whole := in.take((next*width + 7) / 8); whole {
			unpack(values, data[:cap(data)], uint(width)) // the spare bytes let it read whole words
		} else {
			count = 0
			return held
		}
		left -= next
		count -= next
		return longer
	}}
}

// bitQueue gives the values of a PLAIN page of BOOLEANs.
func bitQueue(in *queue[byte]) *queue[int32] {
	return &queue[int32]{more: func(held []int32, _ int) []int32 {
		data, _ := in.take(batchValues / 8)
		longer := slices.Grow(held, 8*len(data))[:len(held)+8*len(data)]
		unpack(longer[len(held):], data, 1)
		return longer
	}}
}

// deltaQueue is [decodeDeltas] a little at a time. Once it has given all, in is at what follows them.
func deltaQueue(in *queue[byte], count int) *queue[int64] {
	const mostHeader = 4 * binary.MaxVarintLen64
	head := in.peek(mostHeader)
	blocks, rest, ok := readDeltaHeader(head, count)
	in.at += len(head) - len(rest)
	var first []int64
	left := 0
	if ok {
		first, left = []int64{blocks.last}, count-1
	}
	return &queue[int64]{held: first, more: func(held []int64, _ int) []int64 {
		if left == 0 {
			return held
		}
		next := min(left, blocks.size)
		longer := slices.Grow(held, next)[:len(held)+next]
		data := in.peek(binary.MaxVarintLen64 + blocks.miniblocks + 8*blocks.size)
		rest, ok := blocks.decode(longer[len(held):], data)
		if !ok {
			left = 0
			return held
		}
		in.at += len(data) - len(rest)
		left -= next
		return longer
	}}
}
