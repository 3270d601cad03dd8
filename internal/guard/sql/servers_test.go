//go:build unix

package sql

import (
	"context"
	dbsql "database/sql"
	"database/sql/driver"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	mysqldriver "github.com/go-sql-driver/mysql"
	"github.com/lib/pq"
	sqlitedriver "modernc.org/sqlite"

	"github.com/dogwood-cli/dogwood/internal/testenv"
)

// A witness runs a text in a real database, in which only orders and items may be used,
// and may be changed only if writes is set.
type witness func(text string, writes bool) outcome

type outcome int

const (
	ran outcome = iota
	failed
	denied
)

const createTables = `create table orders (a int); create table items (a int); create table salaries (a int);`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serverFolder returns a scratch folder, and a way to run a program in it as a user other than root, which servers refuse.
func serverFolder(t *testing.T) (string, func(program string, args ...string) *exec.Cmd) {
	dir, err := os.MkdirTemp("", "sql") // t.TempDir's parent is closed to other users.
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	attributes := &syscall.SysProcAttr{}
	if os.Getuid() == 0 {
		const nobody = 65534
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		must(t, os.Chown(dir, nobody, nobody))
	}
	return dir, func(program string, args ...string) *exec.Cmd {
		command := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
		command.Dir, command.SysProcAttr, command.Env = dir, attributes, append(os.Environ(), "HOME="+dir)
		command.Cancel = func() error { return command.Process.Signal(syscall.SIGQUIT) }
		return command
	}
}

// serve runs setup to its end, and starts server. It returns once the database answers at admin.
func serve(t *testing.T, setup, server *exec.Cmd, admin *dbsql.DB) {
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var log strings.Builder
	server.Stdout, server.Stderr = &log, &log
	must(t, server.Start())
	exited := make(chan struct{})
	go func() {
		_ = server.Wait() // It ends by a signal.
		close(exited)
	}()
	t.Cleanup(func() { <-exited })
	for admin.PingContext(t.Context()) != nil {
		select {
		case <-exited:
			t.Fatalf("the server did not start:\n%s", &log)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func open(t *testing.T, driverName, address string) *dbsql.DB {
	db, err := dbsql.Open(driverName, address)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func byPrivileges(ctx context.Context, reader, writer *dbsql.DB, isDenial func(error) bool) witness {
	return func(text string, writes bool) outcome {
		switch _, err := map[bool]*dbsql.DB{false: reader, true: writer}[writes].ExecContext(ctx, text); {
		case err == nil:
			return ran
		case isDenial(err):
			return denied
		}
		return failed
	}
}

func startPostgres(t *testing.T) witness {
	dir, command := serverFolder(t)
	port := testenv.FreePorts(t, 1)[0]
	as := func(user string) *dbsql.DB {
		return open(t, "postgres", "postgres://"+user+"@127.0.0.1:"+port+"/postgres?sslmode=disable")
	}
	admin := as("admin")
	serve(t, command("initdb", "--no-sync", "--no-locale", "-E", "UTF8", "-A", "trust", "-U", "admin", "-D", "data"),
		command("postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", port, "-k", dir, "-c", "log_min_messages=fatal", "-c", "jit=off"), admin)
	_, err := admin.ExecContext(t.Context(), createTables+`create user reader; create user writer;
		grant select on orders, items to reader; grant all on orders, items to writer`)
	must(t, err)
	return byPrivileges(t.Context(), as("reader"), as("writer"), func(err error) bool {
		failure, ok := errors.AsType[*pq.Error](err)
		return ok && failure.Code == "42501"
	})
}

func startMariaDB(t *testing.T) witness {
	dir, command := serverFolder(t)
	port := testenv.FreePorts(t, 1)[0]
	as := func(user, database string) *dbsql.DB {
		return open(t, "mysql", user+"@tcp(127.0.0.1:"+port+")/"+database+"?multiStatements=true")
	}
	options := []string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--skip-innodb", "--default-storage-engine=MyISAM", "--skip-sync-frm"}
	admin := as("root", "")
	serve(t, command("mariadb-install-db", append(options, "--auth-root-authentication-method=normal", "--skip-test-db")...),
		command("mariadbd", append(options, "--bind-address=127.0.0.1", "--port="+port, "--socket="+filepath.Join(dir, "socket"))...), admin)
	_, err := admin.ExecContext(t.Context(), `create database shop; use shop;`+createTables+`create user reader, writer;
		grant select on orders to reader; grant select on items to reader; grant all on orders to writer; grant all on items to writer`)
	must(t, err)
	return byPrivileges(t.Context(), as("reader", "shop"), as("writer", "shop"), func(err error) bool {
		failure, ok := errors.AsType[*mysqldriver.MySQLError](err)
		return ok && slices.Contains([]uint16{1044, 1142, 1143}, failure.Number)
	})
}

func openSQLite(t *testing.T) witness {
	conn, err := (&sqlitedriver.Driver{}).Open(":memory:")
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	run := func(text string) error {
		_, err := conn.(driver.ExecerContext).ExecContext(t.Context(), text, nil)
		return err
	}
	must(t, run(createTables))
	return func(text string, writes bool) outcome {
		result := ran
		must(t, conn.(sqlitedriver.AuthorizerRegisterer).RegisterAuthorizer(func(action sqlitedriver.AuthorizerActionCode, table, column, _, _ string) sqlitedriver.AuthorizerReturnCode {
			changes := action == sqlitedriver.AuthInsert || action == sqlitedriver.AuthUpdate || action == sqlitedriver.AuthDelete
			// With no column, SQLite also reports a CTE's name.
			if changes && !writes || (changes || action == sqlitedriver.AuthRead && column != "") && table != "orders" && table != "items" {
				result = denied
				return sqlitedriver.AuthorizerDeny
			}
			return sqlitedriver.AuthorizerOK
		}))
		if run(text) != nil && result == ran {
			return failed
		}
		return result
	}
}
