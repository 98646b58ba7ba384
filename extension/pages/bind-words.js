// All that the window to bind an instance says, in English and German. `tsc` keeps the two complete.

import { WORDS } from "./words.js";

const en = {
  /** @param {string} software */
  question: (software) => `Where is your ${software}?`,
  ownQuestion: "Add a site of your own",
  software: "Software",
  choose: "Choose…",
  address: "Address",
  addressHint: "Paste the address of any of its pages",
  tabs: "Or take it from an open tab",
  base: "Its start page is",
  name: "Name",
  nameHint: "Change it only to keep several.",
  allowHttp: "I trust this network. Use it without encryption.",
  problems: {
    address: "This is not the address of a website. It looks like https://git.example.org.",
    password: "Give the address without a user name or password.",
    http:
      "This address is not encrypted, so others on the network could read your login. Use its " +
      "https address if it has one.",
    name: "A name is up to 60 letters, digits, “.”, “_” and “-”, such as work.",
    gone: "The Wield program does not answer. Restart the browser, and try again.",
  },
  willTrust: "Wield will trust",
  /** @type {(software: string, id: string) => string} */
  meaning: (software, id) =>
    `Your agents can then run the recipes for ${software} (${id}) there, with your login. ` +
    "A change still needs your Allow.",
  /** @param {string} url */
  replaces: (url) => `This takes the place of ${url}.`,
  switchedOff: "You have switched this site off. Switch it on with Wield's toolbar button.",
  cancel: "Cancel",
  close: "Close",
  confirm: "Trust this address",
  saving: "Saving…",
  saved: "The address is saved",
  trusts: "Wield trusts",
  next: "Log in there in this browser, and ask your agent again.",
};

/** @type {typeof en} */
const de = {
  question: (software) => `Wo ist Ihr ${software}?`,
  ownQuestion: "Eigene Website hinzufügen",
  software: "Software",
  choose: "Auswählen …",
  address: "Adresse",
  addressHint: "Adresse einer beliebigen Seite davon einfügen",
  tabs: "Oder aus einem offenen Tab übernehmen",
  base: "Die Startseite ist",
  name: "Name",
  nameHint: "Nur ändern, um mehrere zu behalten.",
  allowHttp: "Ich vertraue diesem Netzwerk. Ohne Verschlüsselung benutzen.",
  problems: {
    address: "Das ist keine Adresse einer Website. Ein Beispiel: https://git.example.org.",
    password: "Geben Sie die Adresse ohne Benutzernamen und Passwort an.",
    http:
      "Diese Adresse ist unverschlüsselt, daher könnten andere im Netzwerk Ihre Anmeldung " +
      "mitlesen. Nehmen Sie die https-Adresse, falls es eine gibt.",
    name: "Ein Name hat bis zu 60 Buchstaben, Ziffern, „.“, „_“ und „-“, etwa arbeit.",
    gone: "Das Programm Wield antwortet nicht. Starten Sie den Browser neu, und versuchen Sie es noch einmal.",
  },
  willTrust: "Wield vertraut dann",
  meaning: (software, id) =>
    `Ihre Agenten können dort mit Ihrer Anmeldung die Rezepte für ${software} (${id}) ausführen. ` +
    "Jede Änderung braucht weiterhin Ihre Erlaubnis.",
  replaces: (url) => `Das ersetzt ${url}.`,
  switchedOff:
    "Sie haben diese Website ausgeschaltet. Schalten Sie sie mit Wields Symbol in der Leiste ein.",
  cancel: "Abbrechen",
  close: "Schließen",
  confirm: "Dieser Adresse vertrauen",
  saving: "Wird gespeichert …",
  saved: "Die Adresse ist gespeichert",
  trusts: "Wield vertraut",
  next: "Melden Sie sich dort in diesem Browser an, und fragen Sie Ihren Agenten noch einmal.",
};

export const BIND = WORDS.language === "de" ? de : en;
