// Typing with the wrong keyboard layout on.

const CODES = [
  ...[..."QWERTYUIOPASDFGHJKLZXCVBNM"].map((letter) => `Key${letter}`),
  ...["BracketLeft", "BracketRight", "Semicolon", "Quote", "Comma", "Period", "Backquote"],
];
const LATIN = "QWERTYUIOPASDFGHJKLZXCVBNM[];',.`";
const RUSSIAN = "ЙЦУКЕНГШЩЗФЫВАПРОЛДЯЧСМИТЬХЪЖЭБЮЁ";

/** The character that a key press means in a field of this `script`: "cyrillic", "latin" or "" for either. */
export function meant({ key, code }, script) {
  const place = CODES.indexOf(code);
  if (place >= 0 && script === "cyrillic" && /^[!-~]$/.test(key)) return RUSSIAN[place];
  if (place >= 0 && script === "latin" && /^[а-яё]$/i.test(key)) return LATIN[place];
  return key;
}

/** `typed` in Russian, if it is Latin where the form was read as Russian; otherwise "". */
export function inRussian(typed, read) {
  if (!/[a-z]/i.test(typed) || /[a-z]/i.test(read) || !/[а-яё]/i.test(read)) return "";
  const russian = (word) => [...word].map((each) => RUSSIAN[LATIN.indexOf(each)] ?? each).join("");
  return typed.toUpperCase().replace(/[A-Z[\];',.`]*[A-Z][A-Z[\];',.`]*/g, russian);
}
