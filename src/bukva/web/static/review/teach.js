// The Teach view: learns from the reviewed fields, and says what that gained.

import { here, within } from "../common/address.js";
import { get, request } from "../common/api.js";
import { $, onPress, saveFile, tell } from "../common/dom.js";
import { say } from "../common/language.js";
import { job, refreshJob } from "../projects/frame.js";

const messages = new Map(); // by project, so that the outcome is there when the user comes back

export const teachView = { needsBatch: true, enter: show, follow: show };

function show() {
  if (here.view !== "teach") return;
  const { reviewed } = job.counts;
  const [message, tone] = messages.get(here.project) ?? [];
  tell("teach-count", say("reviewedFields", reviewed), reviewed ? "good" : "warn");
  tell("teach-message", message, tone);
  $("teach-note").textContent = say(here.project ? "teachNote" : "teachBatchNote");
  Object.assign($("teach-start"), {
    textContent: say(here.project ? "teachStart" : "teachDownload"),
    disabled: !reviewed || tone === "busy",
  });
  $("teach-own").hidden = !job.is_taught;
  $("teach-terminal").hidden = Boolean(here.project);
  $("teach-command").textContent = job.teach_command ?? "";
}

async function teachProject() {
  const { summary, is_adopted } = await get(within("model"), { method: "POST" });
  return [`${summary} ${say(is_adopted ? "adopted" : "notAdopted")}`, is_adopted ? "good" : "warn"];
}

async function teachBatch() {
  const answer = await request("batch/teach", { method: "POST" });
  saveFile(await answer.blob(), "mine.bukva");
  return [`${decodeURIComponent(answer.headers.get("bukva-summary"))} ${say("taught")}`, "good"];
}

$("teach-start").onclick = async () => {
  const { project } = here;
  messages.set(project, [say("teaching"), "busy"]);
  show();
  messages.set(
    project,
    await (project ? teachProject : teachBatch)().catch((error) => [error.message, "bad"]),
  );
  if (here.view === "teach") await refreshJob().finally(show);
};
onPress($("teach-forget"), async () => {
  await request(within("model"), { method: "DELETE" });
  messages.delete(here.project);
  await refreshJob();
  show();
});
