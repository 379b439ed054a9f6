package live

import (
	"slices"

	"github.com/rowproof/rowproof/internal/mysql/conn"
)

// codeOptionPrevents is the answer of a server that runs with skip-grant-tables.
const codeOptionPrevents = 1290

// refusals are the other errors by which a server says that it has no definition to show this user.
var refusals = []uint16{
	// The user may not see it.
	1141, // no grant is defined for the user
	1345, // a view's tables are denied
	1370, // a routine is denied

	// The server has no such feature, or has it switched off.
	1109, // information_schema has no such table
	1235, // it is not supported
	1289, // it is disabled
	codeOptionPrevents,
	1558, // mysql.proc awaits an upgrade
	1577, // events are disabled, or mysql.event awaits an upgrade
	1728, // mysql.proc cannot be loaded

	// The view is broken.
	1356, // what it reads is gone
	1449, // its definer is gone

	// It was dropped after it was listed. A routine that the user may not see is also said not to exist.
	1305, // a routine
	1347, // a view, whose name is now a table's
	1360, // a trigger
	1539, // an event
}

// isRefusal reports whether asking again would get the same answer. Any other error, such as
// a timeout or a killed statement, must not pass for an object that a snapshot cannot have.
func isRefusal(err error) bool {
	return conn.Denied(err) || conn.Missing(err) || slices.Contains(refusals, conn.Code(err))
}
