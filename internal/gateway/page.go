package gateway

import (
	"embed"
	"net/http"
)

//go:embed page
var pageFiles embed.FS

// pageRoutes serves the page's files side by side, so that relative links also work under a proxy's path prefix.
var pageRoutes = map[string]pageFile{
	"GET /approvals":     {"approvals.html", "text/html; charset=utf-8"},
	"GET /approvals.css": {"approvals.css", "text/css; charset=utf-8"},
	"GET /approvals.js":  {"approvals.js", "text/javascript; charset=utf-8"},
	"GET /arguments.js":  {"arguments.js", "text/javascript; charset=utf-8"},
	"GET /approvals.svg": {"approvals.svg", "image/svg+xml"},
}

var pageHeaders = map[string]string{
	// Trusted Types with no policy leaves the script no way to turn text into markup.
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"X-Frame-Options":              "DENY",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "same-origin",
	"Cache-Control":                "no-store",
}

// pageFile is a part of the approvals page. It holds no data, and so asks for no token.
type pageFile struct{ name, contentType string }

func (f pageFile) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range pageHeaders {
		w.Header().Set(name, value)
	}
	w.Header().Set("Content-Type", f.contentType)
	http.ServeFileFS(w, r, pageFiles, "page/"+f.name)
}
