package mysqldump

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowproof/rowproof/internal/sql/sqltext"
)

var errUnknown = errors.New("mysqldump writes no such statement. Name a file as mysqldump wrote it")

// harmless are the starts of the statements that the programs write, and that change no table's rows or definition.
// Accounts are rows of the system's database, which is left out.
const harmless = "UNLOCK TABLES,COMMIT,BEGIN,START TRANSACTION,FLUSH,ANALYZE TABLE,ALTER INSTANCE," +
	"START SLAVE,START REPLICA,START ALL,STOP SLAVE,STOP REPLICA,STOP ALL," +
	"DROP VIEW,DROP FUNCTION,DROP PROCEDURE,DROP EVENT,DROP PACKAGE,DROP LIBRARY,DROP SEQUENCE,DO SETVAL,SELECT SETVAL," +
	"CREATE TABLESPACE,ALTER TABLESPACE,CREATE LOGFILE,ALTER LOGFILE,INSTALL PLUGIN,INSTALL SONAME," +
	"GRANT,ALTER USER,DROP USER,DROP ROLE,SET ROLE,SET DEFAULT ROLE,SELECT COALESCE ( CURRENT_ROLE," +
	// MariaDB turns its log tables off while it loads them.
	"EXECUTE IMMEDIATE IF ( @ @ LOG_OUTPUT," +
	// Percona Server turns RocksDB's bulk load on and off. See bulkLoad.
	"SELECT COUNT ( * ) INTO @,EXECUTE s,DEALLOCATE PREPARE"

// restoreRole ends the accounts that MariaDB writes for --system=users.
const restoreRole = "EXECUTE IMMEDIATE CONCAT('SET ROLE ', @current_role) */"

var bulkLoad = regexp.MustCompile(`PREPARE s FROM @\w*(rocksdb|bulk_load)\w*\s*(\*/)?$`)

// readStatement takes any statement but an INSERT, without its delimiter. offset is where it stands in the file.
func (x *indexer) readStatement(text string, offset int64) error {
	l := x.variables.lexer(text)
	if l.Peek().Is("CREATE") {
		return explainUnknown(x.readCreate(text, offset), l)
	}
	start := l
	tokens, _ := l.Until(";")
	if len(tokens) > 0 && !l.Peek().AtEnd() { // a second statement, under another delimiter
		return explainUnknown(errUnknown, l)
	}
	return explainUnknown(x.apply(tokens, text, offset), start)
}

func (x *indexer) apply(tokens sqltext.Tokens, text string, offset int64) error {
	switch {
	case len(tokens) == 0, tokens.StartsAny(harmless):
		return nil
	case tokens.Starts("DROP", "TRIGGER"):
		x.readDropTrigger(text)
		return nil
	case tokens.Take("SET"):
		return x.readSet(tokens)
	case tokens.StartsAny("CHANGE MASTER,CHANGE REPLICATION SOURCE"):
		return x.run.readChange(tokens)
	case tokens.Starts("USE") && len(tokens) == 2:
		x.database = tokens[1].Text
		x.clientDatabase = x.database
		return x.addSchema(x.database)
	case tokens.Starts("LOCK", "TABLES") && len(tokens) == 4,
		tokens.Starts("ALTER", "TABLE") && len(tokens) == 5 && tokens[3:].StartsAny("DISABLE KEYS,ENABLE KEYS"):
		x.run.marksRows = true
		x.markRows(tokens[2].Text)
		return nil
	case tokens.Take("DROP", "TABLE", "IF", "EXISTS") && len(tokens) == 1:
		if t := x.tables[x.tableName(tokens[0].Text)]; t != nil {
			t.fail(x.fault(offset, errTwice))
		}
		return nil
	case tokens.Take("DROP", "DATABASE", "IF", "EXISTS") && len(tokens) == 1:
		if x.schemas[tokens[0].Text] {
			return errors.New("the file drops a database that it has filled, so it joins two dumps of that database. Keep one dump in the file")
		}
		return nil
	case tokens.Starts("ALTER", "DATABASE"):
		x.objects.readCollation(x.schema(), tokens)
		return nil
	case tokens.Starts("PREPARE") && bulkLoad.MatchString(text), strings.Contains(text, restoreRole) && tokens.Starts("EXECUTE"):
		return nil
	}
	return errUnknown
}

func (x *indexer) readSet(tokens sqltext.Tokens) error {
	if tokens.Starts("STATEMENT") {
		return errUnknown
	}
	names, err := x.variables.set(tokens)
	if err != nil {
		return err
	}
	if slices.Contains(names, "@old_sql_mode") {
		if err := x.beginSettings(); err != nil {
			return err
		}
	}
	for _, name := range names {
		x.run.noteVariable(name, x.variables[name])
	}
	return nil
}

// beginSettings is called where a run saves the session's settings. Without comments, that is the first sign of it.
func (x *indexer) beginSettings() error {
	if x.run.hasSettings {
		return errors.New("another dump begins before the first has ended, so the first is cut short. Dump again")
	}
	if x.run.hasContent() {
		settings := x.variables // the new run has set these already
		if err := x.nextRun(); err != nil {
			return err
		}
		x.variables = settings
	}
	x.run.hasSettings = true
	return nil
}

// explainUnknown gives only a statement's first words, since the rest may hold a password or a row.
func explainUnknown(err error, l sqltext.Lexer) error {
	if !errors.Is(err, errUnknown) {
		return err
	}
	words := []string{l.Next().Text}
	if second := l.Next(); second.IsWord() {
		words = append(words, second.Text)
	}
	return fmt.Errorf("rowproof does not know what the statement that starts with %.40q does to the tables. Name a file as mysqldump or mariadb-dump wrote it", strings.Join(words, " "))
}
