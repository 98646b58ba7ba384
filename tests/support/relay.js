// Makes a test the native host of a real browser, in the bridge's place.

import { once } from "node:events";
import net from "node:net";
import path from "node:path";
import { ROOT } from "./basics.js";
import { wrappedBrowser } from "./browser.js";

/** Gives the browser, and the stream of JSON lines to its extension. */
export async function browserWithRelay(wield, options) {
  const socket = path.join(wield.folder, "relay.sock");
  const server = net.createServer().listen(socket);
  wield.onClose(() => server.close());
  // It takes the bridge's place at the last moment, after Wield has put its own there.
  const relay = `exec '${process.execPath}' '${ROOT}/tests/support/relay-host.js' '${socket}'`;
  const host = '"$WIELD_HOME/bin/bridge"';
  const first = `rm ${host}; printf '#!/bin/sh\\n%s\\n' "${relay}" >${host}; chmod +x ${host}`;
  const connection = once(server, "connection");
  const env = wrappedBrowser(wield, { first });
  const browser = await wield.browser({ ...options, connects: false, env });
  const [stream] = await connection;
  return { browser, stream };
}
