// Whole lessons with real clicks: started by `wield record`, by an agent and in the popup.

import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { assertError, until } from "./support/basics.js";
import { sharedChain } from "./support/chain.js";
import { AllowWindow, openPopup } from "./support/pages.js";
import { Person } from "./support/person.js";
import { SEED_ROUTES } from "./support/seeds.js";
import { Site } from "./support/site.js";
import { TeachWindow } from "./support/teach.js";

const chain = sharedChain();
const seedShop = () => Site.start(chain.wield, SEED_ROUTES);
const filesIn = (folder) => {
  const whole = path.join(chain.wield.home, folder);
  return existsSync(whole) ? readdirSync(whole) : [];
};
const recorderScripts = () =>
  chain.browser.inExtension("chrome.scripting.getRegisteredContentScripts()");
const noWindow = () =>
  until("the window to close", async () => (await TeachWindow.all(chain.browser)).length === 0);

/** Presses "Start recording", and gives the window and the person in the recorded tab. */
async function startRecording(url) {
  const window = await TeachWindow.of(chain.browser);
  const start = () => window.consent("Start recording");
  return { window, person: await Person.atRecorded(chain.browser, url, start) };
}

async function search(person, query) {
  await person.fill("[name=q]", query);
  await person.press("Enter");
  await person.sees("li", { text: query });
}

test("wield record stores a trace that the person can read, and its side file", async () => {
  const { wield } = chain;
  const site = await seedShop();
  const recording = wield.json("record", site.url);
  const { window, person } = await startRecording(site.url);
  await search(person, "tomato");
  await window.click("Done");
  const { trace, side_file } = await recording;
  assert.equal(statSync(side_file).mode & 0o777, 0o600);
  await window.click("Read the trace");
  await window.shows(/"id"/, "pre");
  assert.equal(
    await window.evaluate("document.querySelector('pre').textContent"),
    readFileSync(trace, "utf8"),
  );
  assert.deepEqual(await recorderScripts(), []);
  await window.press("Escape");
  await noWindow();
});
