package workspace

import "github.com/dogwood-cli/dogwood/internal/source"

// Auth says how callers prove who they are. Without JWT, the gateway is local.
type Auth struct{ JWT *JWT }

// JWT says which bearer tokens are accepted.
type JWT struct {
	Issuer    string
	Audience  string
	JWKSURL   string
	SecretEnv string
}

// Server is where the gateway listens.
type Server struct{ Listen string }

func readAuth(r *source.Reader, auth *source.Node) Auth {
	if r.Map(auth, "jwt") {
		r.Require(auth, "jwt")
	}
	n := auth.Get("jwt")
	if !r.Map(n, "issuer", "audience", "jwks_url", "secret_env") {
		return Auth{}
	}
	return Auth{JWT: &JWT{
		Issuer: r.String(n.Get("issuer")), Audience: r.String(n.Get("audience")),
		JWKSURL: r.String(n.Get("jwks_url")), SecretEnv: r.String(n.Get("secret_env")),
	}}
}

func readServer(r *source.Reader, n *source.Node) Server {
	r.Map(n, "listen")
	return Server{Listen: r.String(n.Get("listen"))}
}
