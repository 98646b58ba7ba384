import { spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import path from "node:path";
import { ROOT, owned, scratch, stop } from "./basics.js";

const CANNOT_INSTALL = 69;

/** Gives `{ url }`, or `{ missing }` with the reason why Gitea cannot be installed. */
export async function startGitea(wield) {
  const port = await freePort();
  const child = owned(spawn(path.join(ROOT, "tests/apps/gitea"), [scratch(), port]));
  wield.onClose(() => stop(child));
  let stderr = "";
  child.stderr.on("data", (text) => (stderr += text));
  const [first] = await Promise.race([once(child.stdout, "data"), once(child, "close")]);
  if (String(first).startsWith("ready")) return { url: `http://127.0.0.1:${port}` };
  if (first === CANNOT_INSTALL) return { missing: `Gitea cannot be installed: ${stderr}` };
  throw new Error(`Gitea did not start: ${stderr}`);
}

/** Types into the login form, and gives the tab. */
export async function logInToGitea(browser, url) {
  const tab = await browser.open(`${url}/user/login`);
  await browser.within(tab, async (page) => {
    await page.send("Page.enable");
    for (const [field, text] of Object.entries({
      user_name: "alice",
      password: "alice-password-1",
    })) {
      await page.evaluate(`document.getElementById("${field}").focus()`);
      await page.send("Input.insertText", { text });
    }
    const enter = { type: "keyDown", key: "Enter", text: "\r", windowsVirtualKeyCode: 13 };
    await Promise.all([page.Page.loadEventFired(), page.send("Input.dispatchKeyEvent", enter)]);
  });
  return tab;
}

async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
