// Logs in to the real apps as a person does.

import { until } from "./basics.js";

const USER = "alice";
const PASSWORD = "alice-password-1";
const ENTER = { type: "keyDown", key: "Enter", text: "\r", windowsVirtualKeyCode: 13 };

/** Each app's login page, its fields, and an element that only shows once the login is done. */
const LOGINS = {
  dokuwiki: {
    path: "/doku.php?do=login",
    user: "#dw__login [name=u]",
    password: "#dw__login [name=p]",
    done: ".loggedIn",
  },
  gitea: {
    path: "/user/login",
    user: "#user_name",
    password: "#password",
    // It goes on to what was last refused, which may be a recipe's JSON.
    done: "body:not(:has(#password))",
  },
  jupyterlab: { path: "/login", password: "#password_input", done: "#jupyter-config-data" },
  mediawiki: {
    path: "/index.php?title=Special:UserLogin",
    user: "#wpName1",
    password: "#wpPassword1",
    done: "#pt-logout",
  },
  "node-red": {
    path: "/",
    user: "#node-dialog-login-username",
    password: "#node-dialog-login-password",
    done: "#red-ui-tab-garden",
  },
  syncthing: { path: "/", user: "#user", password: "#password", done: "#folders" },
  // It has no form, but the browser's own prompt.
  trac: { path: "/login", done: "#logout" },
  vendure: {
    path: "/admin/login",
    user: "#login_username",
    password: "#login_password",
    done: "vdr-app-shell",
  },
  wordpress: {
    path: "/wp-login.php",
    user: "#user_login",
    password: "#user_pass",
    done: "#wpadminbar",
  },
};

/** Logs in to `app` in a new tab, and gives the tab. */
export async function logIn(browser, app, url) {
  const { path, user, password, done } = LOGINS[app];
  const tab = await browser.open(password ? url + path : "about:blank");
  await browser.within(tab, async (page) => {
    if (user) await type(page, user, USER);
    if (password) {
      await type(page, password, PASSWORD);
      await page.send("Input.dispatchKeyEvent", ENTER);
    } else {
      await answerPrompt(page, url + path);
    }
    await shown(page, done);
  });
  return tab;
}

function shown(page, selector) {
  const found = `document.readyState === "complete" && !!document.querySelector(${JSON.stringify(selector)})`;
  // A page that is being replaced cannot be asked.
  return until(selector, () => page.evaluate(found).catch(() => false), 60_000);
}

async function type(page, selector, text) {
  const field = `document.querySelector(${JSON.stringify(selector)})`;
  // A form that a script draws takes the focus only once it shows.
  const focus = `${field}?.focus(), document.activeElement === ${field}`;
  await until(selector, () => page.evaluate(focus), 60_000);
  await page.send("Input.insertText", { text });
}

async function answerPrompt(page, url) {
  const authChallengeResponse = {
    response: "ProvideCredentials",
    username: USER,
    password: PASSWORD,
  };
  page.on("Fetch.requestPaused", ({ requestId }) =>
    page.send("Fetch.continueRequest", { requestId }),
  );
  page.on("Fetch.authRequired", ({ requestId }) =>
    page.send("Fetch.continueWithAuth", { requestId, authChallengeResponse }),
  );
  await page.send("Fetch.enable", { patterns: [{ urlPattern: url }], handleAuthRequests: true });
  await page.send("Page.navigate", { url });
}
