// An authorization server on loopback, which prints its address. Whoever signs in is alice.
import { createHmac } from "node:crypto";
import { createServer } from "node:http";
import { createRequire } from "node:module";

const require = createRequire(`${process.env.DOGWOOD_NODE_MODULES}/`);
const { default: Provider, errors } = await import(require.resolve("oidc-provider"));
const exchange = "urn:ietf:params:oauth:grant-type:token-exchange";
const secret = process.env.TEST_OAUTH_SECRET;

const server = createServer();
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
const issuer = `http://127.0.0.1:${server.address().port}`;
const provider = new Provider(issuer, {
  clients: [{ client_id: "gateway", client_secret: secret, grant_types: ["client_credentials", exchange], redirect_uris: [], response_types: [] }],
  scopes: ["openid", "offline_access", "tools"],
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    registration: { enabled: true },
    resourceIndicators: { enabled: true, getResourceServerInfo: () => ({ scope: "tools", accessTokenFormat: "opaque" }) },
  },
});

// A user's token is a JWT signed with the secret.
provider.registerGrantType(exchange, async (ctx) => {
  const { subject_token: subject, subject_token_type: type } = ctx.oidc.params;
  const [head, claims, signature] = subject.split(".");
  const { sub } = signature === createHmac("sha256", secret).update(`${head}.${claims}`).digest("base64url") && JSON.parse(Buffer.from(claims, "base64url"));
  if (!sub || sub === "barred" || type !== "urn:ietf:params:oauth:token-type:access_token") {
    throw new errors.CustomOIDCProviderError("invalid_grant", `no exchange for ${subject}`);
  }
  const token = new provider.AccessToken({ accountId: sub, client: ctx.oidc.client });
  ctx.body = { access_token: await token.save(), issued_token_type: type, token_type: "Bearer", expires_in: token.expiration };
}, ["subject_token", "subject_token_type", "requested_token_type", "audience", "scope"]);

const callback = provider.callback();
server.on("request", async (request, response) => {
  if (request.url.startsWith("/interaction/")) {
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: "alice", clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(params.resource, "tools");
    return provider.interactionFinished(request, response, { login: { accountId: "alice" }, consent: { grantId: await grant.save() } });
  }
  if (request.url !== "/whoami") return callback(request, response);
  // It says whose a token is, and DELETE ends the token.
  const value = request.headers.authorization?.slice("Bearer ".length) ?? "";
  const token = (await provider.AccessToken.find(value)) ?? (await provider.ClientCredentials.find(value));
  if (request.method === "DELETE") await token.destroy();
  response.writeHead(token ? 200 : 401).end(token?.accountId ?? token?.clientId);
});
console.log(issuer);
