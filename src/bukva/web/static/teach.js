// The Teach view: learns from the reviewed fields and downloads the new model.

import { get, request } from "./api.js";
import { $, element, tell } from "./dom.js";
import { say } from "./language.js";

let learning = false;

export async function enterTeach() {
  const { counts, teach_command } = await get("batch");
  tell("teach-count", say("reviewedFields", counts.reviewed), counts.reviewed ? "good" : "warn");
  $("teach-command").textContent = teach_command;
  $("teach-start").disabled = learning || !counts.reviewed;
}

$("teach-start").onclick = async () => {
  $("teach-start").disabled = learning = true;
  tell("teach-message", say("teaching"), "busy");
  try {
    const model = await (await request("batch/teach", { method: "POST" })).blob();
    element("a", { href: URL.createObjectURL(model), download: "mine.bukva" }).click();
    tell("teach-message", say("taught"), "good");
  } catch (error) {
    tell("teach-message", error.message, "bad");
  }
  $("teach-start").disabled = learning = false;
};
