// A certified OpenID provider on loopback, with a sign-in page that asks only for a name.

import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

import Provider from "oidc-provider";

/** With characters that have to be encoded on the way. */
export const CLIENT_SECRET = "s3cret+with%signs~";

const newKey = () => generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;

/** @param {Record<string, object>} accounts The claims of each, by name. */
export async function startProvider(accounts) {
  const [server, key, otherKey] = [createServer(), newKey(), newKey()];
  await once(server.listen(0, "127.0.0.1"), "listening");
  const issuer = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
  const controls = {
    /** How many seconds ago the next sign-in is said to have happened. */
    age: 0,
    /** @type {{ claims?: object, otherKey?: boolean } | undefined} What to get wrong in ID tokens. */
    fault: undefined,
  };

  /** @param {string} token */
  function withFault(token) {
    const [header, payload = ""] = token.split(".");
    const claims = { ...JSON.parse(Buffer.from(payload, "base64url").toString()), ...controls.fault?.claims };
    const signed = `${header}.${Buffer.from(JSON.stringify(claims)).toString("base64url")}`;
    return `${signed}.${sign("sha256", Buffer.from(signed), controls.fault?.otherKey ? otherKey : key).toString("base64url")}`;
  }

  /** @param {string} origin Countersign's, which is known only once it runs. */
  function serve(origin) {
    const provider = new Provider(issuer, {
      clients: [{ client_id: "countersign", client_secret: CLIENT_SECRET, redirect_uris: [`${origin}/sign-in/sso/done`] }],
      pkce: { required: () => true },
      jwks: { keys: [key.export({ format: "jwk" })] },
      cookies: { keys: ["for a test"] },
      claims: { email: ["email", "email_verified"], profile: ["name", "groups"] },
      ttl: { AccessToken: 600, Grant: 3600, IdToken: 600, Interaction: 600, Session: 3600 },
      features: { devInteractions: { enabled: false } },
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
    });
    provider.use(async (context, next) => {
      await next();
      const body = /** @type {{ id_token: string }} */ (context.body);
      if (context.path === "/token" && controls.fault) body.id_token = withFault(body.id_token);
    });
    const callback = provider.callback();
    server.on("request", async (request, response) => {
      if (!request.url?.startsWith("/interaction/")) return callback(request, response);
      if (request.method === "GET") {
        const form = `<!doctype html><form method="post"><label>Account <input name="account"></label><button>Go on</button></form>`;
        return response.writeHead(200, { "content-type": "text/html" }).end(form);
      }
      const accountId = new URLSearchParams(await text(request)).get("account") ?? "";
      const grant = new provider.Grant({ accountId, clientId: "countersign" });
      grant.addOIDCScope("openid email profile");
      const login = { accountId, ts: Math.floor(Date.now() / 1000) - controls.age };
      return provider.interactionFinished(request, response, { login, consent: { grantId: await grant.save() } });
    });
  }

  function stop() {
    server.closeAllConnections();
    server.close();
  }
  return { issuer, controls, serve, stop };
}
