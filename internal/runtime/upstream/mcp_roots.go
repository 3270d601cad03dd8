package upstream

import (
	"os"

	"github.com/dogwood-cli/dogwood/internal/contract"
	"github.com/dogwood-cli/dogwood/internal/jsonvalue"
)

// Folders returns the folder in which commands run, and the roots that an adopted server has been given.
// A relative path in a call may be relative to any of them.
func (p *Pool) Folders() (dir string, roots []string) {
	if p.options.Adopted == "" {
		return p.options.Dir, nil
	}
	for _, server := range p.MCPServers() {
		if known := server.driver.roots.Load(); known != nil {
			roots = *known
		}
	}
	dir, _ = os.Getwd() // If the working directory is gone, no relative path can be resolved anyway.
	return dir, roots
}

// noteRoots reads a client's answer to roots/list.
func (c *mcpConfig) noteRoots(answer jsonvalue.Raw) {
	listed, _ := objectIn(answer)["roots"].([]any)
	var folders []string
	for _, root := range listed {
		uri, _ := jsonvalue.ValueAt(root, jsonvalue.Path{"uri"}).(string)
		if path, isFile := contract.ResourceArguments(uri)["path"].(string); isFile {
			folders = append(folders, path)
		}
	}
	c.roots.Store(&folders)
}
