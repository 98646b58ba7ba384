// An https site on loopback that a registry's health checks can reach, and public recipes for it.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { scratch } from "./basics.js";
import { recipe } from "./recipes.js";
import { Site } from "./site.js";

const folder = scratch();
const [key, cert] = ["key.pem", "cert.pem"].map((name) => path.join(folder, name));
const flags =
  "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext " +
  "subjectAltName=IP:127.0.0.1,IP:::ffff:127.0.0.1,DNS:localhost -addext basicConstraints=CA:false";
execFileSync("openssl", [...flags.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });

/** The environment and the flags with which a registry reaches such a site. */
export const TRUST = { SSL_CERT_FILE: cert };
export const TLS = { key: readFileSync(key), cert: readFileSync(cert) };
export const ALLOW = ["--check-allow", "127.0.0.1"];

const echo = ({ query }) => ({ value: query.get("value") });

export class CheckedSite extends Site {
  /** Each path echoes `value`, until a test gives it a route. */
  static start(t) {
    return super.start({ onClose: (close) => t.after(close) }, { "*": echo }, { tls: TLS });
  }

  /** `NAME.test/NAME`, which reads `/NAME` and checks that it gets its param back. */
  recipe(name, { path = `/${name}`, host = "127.0.0.1", ...overrides } = {}) {
    const origin = `https://${host}:${this.port}`;
    return recipe(name, path, {
      site: { id: `${name}.test`, origin, origins: [origin] },
      verify: { example_params: { value: "seed" }, checks: ["output.value == params.value"] },
      ...overrides,
    });
  }

  /** Keeps the answers to `pathname` back. Gives the function that lets them go. */
  hold(pathname) {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    this.routes[pathname] = (request) => released.then(() => echo(request));
    return release;
  }
}
