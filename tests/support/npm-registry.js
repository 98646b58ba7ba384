// An npm registry on loopback that knows only the tarballs in one folder.

import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import http from "node:http";
import path from "node:path";
import { list } from "tar";

export function manifestOf(file) {
  const chunks = [];
  const onReadEntry = (entry) => entry.on("data", (chunk) => chunks.push(chunk));
  list({ file, sync: true, onReadEntry }, ["package/package.json"]);
  return JSON.parse(Buffer.concat(chunks));
}

/** Gives the environment that makes npm use it, and `downloads`, the tarballs that it has sent. */
export async function startNpmRegistry(wield, folder) {
  const [bodies, downloads] = [new Map(), []];
  const server = http.createServer(({ url }, response) => {
    if (url.endsWith(".tgz")) downloads.push(path.basename(url));
    response.writeHead(bodies.has(url) ? 200 : 404).end(bodies.get(url) ?? "{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  wield.onClose(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;

  for (const file of readdirSync(folder).filter((name) => name.endsWith(".tgz"))) {
    const bytes = readFileSync(path.join(folder, file));
    const manifest = manifestOf(path.join(folder, file));
    const { name, version } = manifest;
    const integrity = `sha512-${createHash("sha512").update(bytes).digest("base64")}`;
    const dist = { tarball: `${origin}/${name}/-/${file}`, integrity };
    const versions = { [version]: { ...manifest, dist } };
    bodies.set(`/${name}`, JSON.stringify({ name, "dist-tags": { latest: version }, versions }));
    bodies.set(`/${name}/-/${file}`, bytes);
  }
  const env = {
    npm_config_registry: origin,
    npm_config_noproxy: "127.0.0.1",
    npm_config_cache: path.join(wield.env.HOME, ".npm"),
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
  };
  return { env, downloads };
}
