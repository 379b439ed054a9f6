package conn

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// choppy gives a stream in reads of any length, as a network does.
type choppy struct {
	net.Conn
	stream *bytes.Reader
	random *rand.Rand
}

func (c choppy) Read(p []byte) (int, error) {
	return c.stream.Read(p[:min(len(p), 1+c.random.IntN(1<<c.random.IntN(21)))])
}

func packetsOf(stream []byte) *packetReader {
	return &packetReader{conn: choppy{stream: bytes.NewReader(stream), random: rand.New(rand.NewPCG(1, 0))}, buffer: make([]byte, socketBytes)}
}

// frame cuts payloads into packets, as the protocol's documentation says.
func frame(payloads ...[]byte) (stream []byte) {
	var sequence uint32
	for _, payload := range payloads {
		for size := fullPacket; size == fullPacket; payload = payload[size:] {
			size = min(len(payload), fullPacket)
			stream = binary.LittleEndian.AppendUint32(stream, sequence<<24|uint32(size))
			stream = append(stream, payload[:size]...)
			sequence++
		}
	}
	return stream
}

func TestAPayloadIsTheSameWholeAndInPieces(t *testing.T) {
	noise := make([]byte, 2*fullPacket+99)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	var payloads [][]byte
	for i, size := range []int{1, socketBytes - headerSize, socketBytes - headerSize + 1, fullPacket - 1, fullPacket, 9, fullPacket + 1, 2 * fullPacket, 9} {
		payloads = append(payloads, noise[i:i+size])
	}
	stream := frame(payloads...)
	whole, inPieces := packetsOf(stream), packetsOf(stream)
	for _, want := range payloads {
		got, err := whole.next()
		require.NoError(t, err)
		require.True(t, bytes.Equal(want, got), len(want))

		got, rest, err := inPieces.nextStart()
		require.NoError(t, err)
		if rest != nil {
			got, err = io.ReadAll(io.MultiReader(bytes.NewReader(got), rest))
			require.NoError(t, err)
		}
		require.True(t, bytes.Equal(want, got), len(want))
	}
	require.Len(t, inPieces.buffer, socketBytes)
}

func TestALongPayloadThatIsCutIsALostConnection(t *testing.T) {
	stream := frame(make([]byte, fullPacket))
	for _, lacking := range []int{1, headerSize, headerSize + 1} {
		_, rest, err := packetsOf(stream[:len(stream)-lacking]).nextStart()
		require.NoError(t, err)
		_, err = io.Copy(io.Discard, rest)
		require.ErrorIs(t, err, errLost)
	}
}
