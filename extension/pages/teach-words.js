// All that the teaching window says, in English and German. `tsc` keeps the two complete.

import { WORDS } from "./words.js";

const en = {
  steps: ["Record", "Name", "Try", "Save"],
  cancel: "Cancel",
  close: "Close",
  back: "Back",
  you: "You, with Wield's toolbar button",

  appsWords: "in the app's words",
  page: "Page",
  startQuestion: "Show Wield a task on this site?",
  typeThese: "Type exactly these values",
  whatHappens: "What happens",
  opensTab: "The site opens in a new tab, and only that tab is recorded.",
  reloadsTab: "Your tab reloads, and only that tab is recorded.",
  doItOnce: "Do the task once in the marked tab, wait for its result, and press Done.",
  promises: [
    "Passwords, cookies and tokens are removed before anything is stored.",
    "The recording stays on this computer, and no agent sees it.",
  ],
  start: "Start recording",
  recording: "Recording…",
  done: "Done",
  stripping: "Removing the values…",
  recorded: "The task is recorded",
  recordedAbout:
    "Its trace holds names and types, and no values. You can read it here, or close this window " +
    "and go on where you started.",
  readTrace: "Read the trace",
  /** @type {(path: string, isCut: boolean) => string} */
  traceFile: (path, isCut) => `${isCut ? "This is its start. All of it" : "It"} is in ${path}`,

  nameQuestion: "What did you just do?",
  taskHint: "Such as: Search the wiki",
  descriptionHint: "For agents, or leave it to Wield",
  id: "Recipe id",
  idHint: "site/name, or leave it to Wield",
  examples: "What you typed",
  examplesHint:
    "Agents see these as examples, and put in their own values. Empty one to keep it fixed.",
  /** @param {number} number */
  exampleName: (number) => `Name ${number}`,
  /** @param {number} number */
  exampleValue: (number) => `Value ${number}`,
  nameHint: "Name, such as query",
  valueHint: "Value, exactly as you typed it",
  add: "Add a value",
  recordAgain: "Record again",
  build: "Build the recipe",
  building: "Building…",

  tryQuestion: "Try this recipe?",
  tryWriteQuestion: "Try this recipe? It changes something.",
  description: "Description",
  effect: "Effect",
  reads: "It only reads.",
  writes: "It writes, and asks you each time.",
  mayReach: "May reach",
  usesTokens: "Uses tokens",
  tokensStay: "The agent never sees their values.",
  instance: "Instance",
  binds: "Saving lets this site's recipes run at this address.",
  reallyWrites:
    "Trying it really makes the change on the site, once you allow it in the next window. If you " +
    "have made this change already, use other values below.",
  /** @param {string} origin */
  unencrypted: (origin) =>
    `${origin} is not encrypted: others on the network could read your login.`,
  /** @type {(replaced: { version: number, is_own: boolean, source: string | null }) => string} */
  replaces: ({ version, is_own, source }) =>
    source
      ? `Saving puts this before the recipe with this id from “${source}” (version ${version}).`
      : `Saving replaces ${is_own ? "your own" : "the built-in"} recipe with this id (version ${version}).`,
  /** @type {(site: string, name: string) => string} */
  furtherInstance: (site, name) =>
    `${site} is bound already, and that stays as it is. This address becomes a further instance, ` +
    `named ${name}.`,
  changes: "What changes",
  notes: "Worth a look",
  tryWith: "Try it with",
  /** @param {string} name */
  secondOf: (name) => `Second value for ${name}`,
  secondHint: "A second value (optional)",
  sends: "It sends",
  aChange: "a change",
  readRecipe: "Read the recipe",
  notSavedYet: "Nothing is saved yet.",
  try: "Try it",
  tryWrite: "Try it for real",
  trying: "Your browser is running it…",
  tryingWrite: "Allow or deny the change in Wield's other window.",

  resultQuestion: "Is this the right result?",
  /** @type {(count: number, isCut: boolean, hasValues: boolean) => string} */
  resultFor: (count, isCut, hasValues) =>
    `${count}${isCut ? "+" : ""} ${count === 1 ? "result" : "results"}${hasValues ? " for " : ""}`,
  fields: "Fields",
  fieldsHint: "Of these, agents get only the ticked ones, under these names.",
  /** @param {string} name */
  fieldName: (name) => `Name of ${name}`,
  /** @param {string} name */
  keepField: (name) => `Keep ${name}`,
  saveNote: "Once saved, your agents can run it.",
  save: "Save the recipe",
  saving: "Saving…",
  saved: "The recipe is saved",
  savedAbout: "Your agents can find and run it now. You can close this window.",

  failed: "No recipe was saved",
  gone:
    "The Wield program or its extension stopped, and nothing is being recorded any more. Close " +
    "this window and start again.",
};

/** @type {typeof en} */
const de = {
  steps: ["Aufzeichnen", "Benennen", "Testen", "Speichern"],
  cancel: "Abbrechen",
  close: "Schließen",
  back: "Zurück",
  you: "Ihnen, über Wields Schaltfläche",

  appsWords: "in den Worten der App",
  page: "Seite",
  startQuestion: "Wield eine Aufgabe auf dieser Website zeigen?",
  typeThese: "Geben Sie genau diese Werte ein",
  whatHappens: "So geht es weiter",
  opensTab: "Die Website öffnet sich in einem neuen Tab. Nur dieser Tab wird aufgezeichnet.",
  reloadsTab: "Ihr Tab wird neu geladen. Nur dieser Tab wird aufgezeichnet.",
  doItOnce:
    "Erledigen Sie die Aufgabe einmal im markierten Tab, warten Sie das Ergebnis ab und drücken " +
    "Sie „Fertig“.",
  promises: [
    "Passwörter, Cookies und Tokens werden entfernt, bevor etwas gespeichert wird.",
    "Die Aufzeichnung bleibt auf diesem Computer. Kein Agent sieht sie.",
  ],
  start: "Aufzeichnung starten",
  recording: "Aufzeichnung läuft …",
  done: "Fertig",
  stripping: "Die Werte werden entfernt …",
  recorded: "Die Aufgabe ist aufgezeichnet",
  recordedAbout:
    "Ihr Protokoll enthält Namen und Typen, aber keine Werte. Sie können es hier lesen oder das " +
    "Fenster schließen und dort weitermachen, wo Sie begonnen haben.",
  readTrace: "Protokoll lesen",
  traceFile: (path, isCut) => `${isCut ? "Das ist der Anfang. Alles" : "Es"} steht in ${path}`,

  nameQuestion: "Was haben Sie gerade getan?",
  taskHint: "Zum Beispiel: Das Wiki durchsuchen",
  descriptionHint: "Für Agenten, oder Wield überlassen",
  id: "Rezept-ID",
  idHint: "website/name, oder Wield überlassen",
  examples: "Ihre Eingaben",
  examplesHint:
    "Agenten sehen sie als Beispiele und setzen eigene Werte ein. Was Sie leeren, bleibt fest.",
  exampleName: (number) => `Name ${number}`,
  exampleValue: (number) => `Wert ${number}`,
  nameHint: "Name, etwa query",
  valueHint: "Wert, genau wie eingegeben",
  add: "Wert hinzufügen",
  recordAgain: "Neu aufzeichnen",
  build: "Rezept erstellen",
  building: "Wird erstellt …",

  tryQuestion: "Dieses Rezept testen?",
  tryWriteQuestion: "Dieses Rezept testen? Es ändert etwas.",
  description: "Beschreibung",
  effect: "Wirkung",
  reads: "Es liest nur.",
  writes: "Es schreibt und fragt Sie jedes Mal.",
  mayReach: "Darf erreichen",
  usesTokens: "Nutzt Tokens",
  tokensStay: "Der Agent sieht ihre Werte nie.",
  instance: "Instanz",
  binds: "Nach dem Speichern laufen die Rezepte dieser Website an dieser Adresse.",
  reallyWrites:
    "Der Test führt die Änderung wirklich aus, sobald Sie sie im nächsten Fenster erlauben. Falls " +
    "Sie diese Änderung schon vorgenommen haben, wählen Sie unten andere Werte.",
  unencrypted: (origin) =>
    `${origin} ist nicht verschlüsselt: Andere im Netzwerk könnten Ihre Anmeldung mitlesen.`,
  replaces: ({ version, is_own, source }) =>
    source
      ? `Nach dem Speichern geht es dem Rezept mit dieser ID aus „${source}“ vor (Version ${version}).`
      : `Das Speichern ersetzt ${is_own ? "Ihr eigenes" : "das mitgelieferte"} Rezept mit dieser ID ` +
        `(Version ${version}).`,
  furtherInstance: (site, name) =>
    `${site} ist schon eingerichtet, und das bleibt so. Diese Adresse wird eine weitere Instanz ` +
    `namens ${name}.`,
  changes: "Was sich ändert",
  notes: "Bitte prüfen",
  tryWith: "Testen mit",
  secondOf: (name) => `Zweiter Wert für ${name}`,
  secondHint: "Ein zweiter Wert (optional)",
  sends: "Es sendet",
  aChange: "eine Änderung",
  readRecipe: "Rezept lesen",
  notSavedYet: "Noch ist nichts gespeichert.",
  try: "Testen",
  tryWrite: "Wirklich ausführen",
  trying: "Ihr Browser führt es aus …",
  tryingWrite: "Erlauben Sie die Änderung in Wields anderem Fenster, oder lehnen Sie sie ab.",

  resultQuestion: "Ist das Ergebnis richtig?",
  resultFor: (count, isCut, hasValues) =>
    `${count}${isCut ? "+" : ""} ${count === 1 ? "Ergebnis" : "Ergebnisse"}${hasValues ? " für " : ""}`,
  fields: "Felder",
  fieldsHint: "Agenten erhalten davon nur die angehakten, unter diesen Namen.",
  fieldName: (name) => `Name von ${name}`,
  keepField: (name) => `${name} behalten`,
  saveNote: "Danach können Ihre Agenten es ausführen.",
  save: "Rezept speichern",
  saving: "Wird gespeichert …",
  saved: "Das Rezept ist gespeichert",
  savedAbout:
    "Ihre Agenten können es jetzt finden und ausführen. Sie können das Fenster schließen.",

  failed: "Es wurde kein Rezept gespeichert",
  gone:
    "Das Programm Wield oder seine Erweiterung wurde beendet, und es wird nichts mehr " +
    "aufgezeichnet. Schließen Sie das Fenster und beginnen Sie von vorn.",
};

export const TEACH = WORDS.language === "de" ? de : en;
