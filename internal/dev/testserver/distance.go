package testserver

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// inFlight is how many reads a direction may have on their way, which bounds its memory as a TCP window does.
const inFlight = 512

// Distance makes a loopback server seem far away. Bytes are late and no slower, so requests that are sent together share one delay.
type Distance struct {
	Addr string
	// Turns is how often a client has spoken again after hearing from the server, over all connections.
	Turns atomic.Int64

	stop    context.CancelFunc
	running sync.WaitGroup
}

// Away listens on a loopback port, and passes connections on to addr with the given round trip. A new connection costs one more.
func Away(ctx context.Context, addr string, roundTrip time.Duration) (*Distance, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	d := &Distance{Addr: listener.Addr().String(), stop: stop}
	d.running.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			d.running.Go(func() { d.connect(ctx, client, addr, roundTrip) })
		}
	})
	return d, nil
}

// Close ends every connection.
func (d *Distance) Close() {
	d.stop()
	d.running.Wait()
}

func (d *Distance) connect(ctx context.Context, client net.Conn, addr string, roundTrip time.Duration) {
	time.Sleep(roundTrip)
	server, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		_ = client.Close()
		return
	}
	hangUp := func() { _, _ = client.Close(), server.Close() }
	defer context.AfterFunc(ctx, hangUp)()

	var heard atomic.Bool
	requests := readLate(client, roundTrip/2, func() {
		if heard.Swap(false) {
			d.Turns.Add(1)
		}
	})
	answers := readLate(server, roundTrip/2, func() {})
	var both sync.WaitGroup
	both.Go(func() { deliver(requests, server, hangUp, func() {}) })
	both.Go(func() { deliver(answers, client, hangUp, func() { heard.Store(true) }) })
	both.Wait()
}

// parcel is one read, and when it is to arrive.
type parcel struct {
	bytes []byte
	due   time.Time
}

func readLate(from io.Reader, delay time.Duration, onRead func()) <-chan parcel {
	parcels := make(chan parcel, inFlight)
	go func() {
		defer close(parcels)
		buffer := make([]byte, 256<<10)
		for {
			n, err := from.Read(buffer)
			if n > 0 {
				onRead()
				parcels <- parcel{bytes.Clone(buffer[:n]), time.Now().Add(delay)}
			}
			if err != nil {
				return
			}
		}
	}()
	return parcels
}

// deliver takes every parcel, even after a failure, so that their reader ends.
func deliver(parcels <-chan parcel, to io.Writer, hangUp, onArrival func()) {
	defer hangUp()
	for p := range parcels {
		time.Sleep(time.Until(p.due))
		onArrival()
		if _, err := to.Write(p.bytes); err != nil {
			hangUp()
		}
	}
}
