// The floor for a registry's reads, and the load that both are put under.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { chmodSync, writeFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { freePort, owned, scratch, stop, until } from "../../tests/support/basics.js";

/**
 * Serves `root` as fast as nginx can: no log, open files kept, connections never closed.
 * @param {import("../../tests/support/wield.js").Wield} wield
 * @param {string} root
 * @returns {Promise<string>} Its URL.
 */
export async function startNginx(wield, root) {
  const [folder, port] = [scratch(), await freePort()];
  // Under root, its workers run as another user.
  chmodSync(root, 0o755);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  const configuration = `daemon off; pid nginx.pid; error_log stderr;
    worker_processes auto; worker_rlimit_nofile 16384; events {}
    http {
      access_log off; sendfile on; tcp_nopush on; keepalive_requests 100000000;
      open_file_cache max=12000; default_type application/json;
      ${temporary.map((name) => `${name}_temp_path ${name};`).join(" ")}
      server { listen 127.0.0.1:${port} reuseport; root ${root}; }
    }`;
  writeFileSync(path.join(folder, "nginx.conf"), configuration);
  const flags = ["-p", folder, "-c", "nginx.conf", "-e", "stderr"];
  const child = owned(spawn("nginx", flags, { stdio: ["ignore", "ignore", "inherit"] }));
  wield.onClose(() => stop(child));
  const url = `http://127.0.0.1:${port}`;
  await until("nginx", () => fetch(`${url}/v1/keys`).catch(() => false));
  return url;
}

/**
 * Requests a second, over `routes` in turn. Every answer must be a 200 or a 304.
 * @param {string} url
 * @param {{ routes: string[], etag?: string, connections: number, seconds?: number }} load
 * @returns {Promise<number>}
 */
export async function rateOf(url, { routes, etag, connections, seconds = 2 }) {
  const script = path.join(scratch(), "load.lua");
  const lua = `local requests, at = {}, 0
    init = function()
      for route in ([[${routes.join(" ")}]]):gmatch("%S+") do
        requests[#requests + 1] = wrk.format("GET", route)
      end
    end
    request = function() at = at % #requests + 1; return requests[at] end`;
  writeFileSync(script, lua);
  const flags = ["-t1", `-c${connections}`, `-d${seconds}s`, "-s", script];
  if (etag) flags.push("-H", `If-None-Match: ${etag}`);
  const { stdout } = await promisify(execFile)("wrk", [...flags, url]);
  assert.doesNotMatch(stdout, /Non-2xx|Socket errors/);
  return Number(/Requests\/sec:\s*([\d.]+)/.exec(stdout)[1]);
}
