// What the sign in a recorded tab says.

import { WORDS } from "../pages/words.js";

/** @type {import("./messages.js").SignWords} */
const en = {
  language: "en",
  recording: "Wield is recording this tab",
  finishing: "Wield is finishing the recording",
  done: "Done",
  cancel: "Cancel",
  move: "Move this sign",
};

/** @type {typeof en} */
const de = {
  language: "de",
  recording: "Wield zeichnet diesen Tab auf",
  finishing: "Wield schließt die Aufzeichnung ab",
  done: "Fertig",
  cancel: "Abbrechen",
  move: "Diesen Hinweis verschieben",
};

export const SIGN_WORDS = WORDS.language === "de" ? de : en;
