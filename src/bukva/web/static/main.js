// Starts the page, and switches between its views by the address's #fragment.

import { get } from "./api.js";
import { $, tell } from "./dom.js";
import { switchLanguage, translatePage } from "./language.js";
import { enterReview } from "./review.js";
import { enterTeach } from "./teach.js";
import { startTry } from "./try.js";

const VIEWS = { try: async () => {}, review: enterReview, teach: enterTeach };
const complain = (error) => tell("page-message", error.message, "bad");

function route(about) {
  const asked = location.hash.slice(1);
  const name = Object.hasOwn(VIEWS, asked) ? asked : about.has_batch ? "review" : "try";
  const shown = name === "try" || about.has_batch ? name : "no-batch";
  for (const view of document.querySelectorAll("section")) view.hidden = view.id !== `${shown}-view`;
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  tell("page-message");
  VIEWS[shown]?.().catch(complain);
}

translatePage();
$("language").onclick = switchLanguage;
get("about").then((about) => {
  startTry(about);
  addEventListener("hashchange", () => route(about));
  route(about);
}, complain);
