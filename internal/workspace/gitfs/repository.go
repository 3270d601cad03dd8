package gitfs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// repository runs git in a workspace's folder.
type repository struct {
	ctx     context.Context // kept here because the methods of fs.FS take no context
	dir     string
	top     string
	prefix  string // the workspace's folder, from top
	shallow bool
}

func openRepository(ctx context.Context, dir string) (*repository, error) {
	repo := &repository{ctx: ctx, dir: dir}
	out, err := repo.run("", "rev-parse", "--is-shallow-repository", "--show-toplevel", "--show-prefix")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("git is not on the PATH; install it to read a revision")
	case err != nil && strings.Contains(err.Error(), "not a git repository"):
		return nil, fmt.Errorf("%s is not in a git repository", dir)
	case err != nil:
		return nil, err
	}
	lines := strings.Split(string(out), "\n")
	if len(lines) != 4 {
		return nil, fmt.Errorf("%s is not in a git work tree", dir)
	}
	repo.shallow, repo.top, repo.prefix = lines[0] == "true", filepath.FromSlash(lines[1]), path.Clean(lines[2])
	return repo, nil
}

func (r *repository) run(input string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(r.ctx, "git", args...)
	cmd.Dir, cmd.Stdin = r.dir, strings.NewReader(input)
	// A git hook sets GIT_DIR, which would make git treat the current folder as the top of the work tree.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_DIR=") || strings.HasPrefix(variable, "GIT_WORK_TREE=") || strings.HasPrefix(variable, "GIT_INDEX_FILE=")
	}), "LC_ALL=C")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return nil, fmt.Errorf("git %s: %s", args[0], bytes.TrimSpace(exit.Stderr))
	}
	return out, err
}

// commit returns the id of the commit that a ref names. Only the id is given to
// later commands.
func (r *repository) commit(ref string) (string, error) {
	if ref == "" || strings.HasPrefix(ref, "-") || strings.HasPrefix(ref, "^") {
		return "", fmt.Errorf("%q is not a git ref; name a branch, tag or commit", ref)
	}
	out, err := r.run("", "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	switch {
	case err == nil:
		return string(bytes.TrimSpace(out)), nil
	case r.ctx.Err() != nil:
		return "", r.ctx.Err()
	case r.shallow:
		return "", fmt.Errorf("git has no commit %s, and this clone is shallow; run git fetch --unshallow, or give actions/checkout fetch-depth: 0", ref)
	}
	if _, err := r.run("", "show-ref", "--verify", "--quiet", "refs/remotes/origin/"+ref); err == nil {
		return "", fmt.Errorf("git has no commit %s; use origin/%[1]s", ref)
	}
	return "", fmt.Errorf("git has no commit %s; check the name, or fetch it", ref)
}

// IsRevision reports whether a name is a git ref of the repository that holds dir.
func IsRevision(ctx context.Context, dir, name string) bool {
	_, err := (&repository{ctx: ctx, dir: dir}).commit(name)
	return err == nil
}

// blobs reads objects with one run of git. It uses cat-file because git archive would apply export-ignore and
// export-subst.
func (r *repository) blobs(ids []string) (map[string][]byte, error) {
	blobs := make(map[string][]byte, len(ids))
	if len(ids) == 0 {
		return blobs, nil
	}
	out, err := r.run(strings.Join(ids, "\n")+"\n", "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		header, rest, _ := bytes.Cut(out, []byte("\n"))
		size, err := strconv.Atoi(string(header))
		if err != nil || size >= len(rest) {
			return nil, fmt.Errorf("the repository lacks the object %s; run git fetch", id)
		}
		blobs[id], out = rest[:size:size], rest[size+1:]
	}
	return blobs, nil
}

// RepositoryTop returns the nearest folder, from dir upward, that has a .git; else
// dir. It works without git.
func RepositoryTop(dir string) string {
	for at := dir; ; at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		}
		if at == filepath.Dir(at) {
			return dir
		}
	}
}
