package cli

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/dogwood-cli/dogwood/internal/gateway"
	"github.com/dogwood-cli/dogwood/internal/runtime/decide"
	"github.com/dogwood-cli/dogwood/internal/workspace/settings"
)

type serveOptions struct {
	listen      string
	upstream    string
	observe     bool
	stdio, mock bool
	caller      decide.Caller
	logLevel    string
	format      *format
}

func newServe(a *app) *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Enforce the workspace on live calls, over HTTP and MCP",
		Long: `Serve checks each tool call against the contracts and policies, runs it, and records it.

It reloads when the workspace's files change, and on SIGHUP. Logs go to standard error, in the
format that --format names.`,
		Example: `  dogwood serve --mock
  dogwood serve --listen 0.0.0.0:8484 --config production.yaml --format json
  dogwood serve --stdio --agent support --user u1 --role normal_user`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.listen, "listen", "", "the `address` for HTTP (default "+settings.DefaultListen+"; none with --stdio)")
	flags.BoolVar(&o.stdio, "stdio", false, "serve MCP on standard input and output")
	flags.StringVar(&o.upstream, "upstream", "", "with --stdio: serve only the upstream with this `name`, as if the client had started it")
	flags.BoolVar(&o.observe, "observe", false, "run every call as it is sent, and record what enforcing would have done")
	flags.BoolVar(&o.mock, "mock", false, "answer from the contracts' mocks, and contact no upstream")
	flags.StringVar(&o.caller.Agent, "agent", "", "with --stdio: the agent's `id`")
	flags.StringVar(&o.caller.User, "user", "", "with --stdio: the user's `id`")
	flags.StringVar(&o.caller.Tenant, "tenant", "", "with --stdio: the tenant's `id`")
	flags.StringSliceVar(&o.caller.Roles, "role", nil, "with --stdio: a `role` of the user; repeatable")
	flags.StringVar(&o.logLevel, "log-level", "", "the lowest `level` to log: debug, info, warn or error (default info)")
	o.format = formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return runServe(cmd, a, &o) }
	return cmd
}

func runServe(cmd *cobra.Command, a *app, o *serveOptions) error {
	named := slices.ContainsFunc([]string{"agent", "user", "tenant", "role"}, cmd.Flags().Changed)
	if named && !o.stdio {
		return errors.New("--agent, --user, --tenant and --role go with --stdio; over HTTP, callers send a token or the X-Dogwood headers")
	}
	if o.upstream != "" && (!o.stdio || o.listen != "") {
		return errors.New("--upstream goes with --stdio, and without --listen: that server then has one client")
	}
	logger, err := o.logger(a)
	if err != nil {
		return err
	}
	dir, err := a.root()
	if err != nil {
		return err
	}
	reloads := make(chan os.Signal, 1)
	signal.Notify(reloads, syscall.SIGHUP)
	defer signal.Stop(reloads)
	// Otherwise a client that closes its pipes would end the process before the audit log is sealed.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	defer signal.Stop(brokenPipes)

	config := gateway.Config{
		Dir: dir, Configs: a.configs, Mock: o.mock, HTTP: !o.stdio || o.listen != "",
		Reloads: reloads, Logger: logger, Version: version(),
		Override: func(settings *settings.Settings) error {
			err := overrideFromEnvironment(settings)
			settings.Observe = settings.Observe || o.observe
			settings.Server.Listen = cmp.Or(o.listen, settings.Server.Listen)
			return err
		},
	}
	if o.stdio {
		config.Stdio = &gateway.Stdio{In: a.In, Out: a.Out, Token: os.Getenv("DOGWOOD_TOKEN"), Upstream: o.upstream}
		if named {
			config.Stdio.Caller = &o.caller
		}
	}
	return gateway.Serve(cmd.Context(), config)
}

func (o *serveOptions) logger(a *app) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(cmp.Or(o.logLevel, os.Getenv("DOGWOOD_LOG_LEVEL"), "info"))) != nil {
		return nil, errors.New("the log level is one of debug, info, warn and error")
	}
	options := &slog.HandlerOptions{Level: level}
	if o.format.name == "json" {
		return slog.New(slog.NewJSONHandler(a.Err, options)), nil
	}
	return slog.New(slog.NewTextHandler(a.Err, options)), nil
}
