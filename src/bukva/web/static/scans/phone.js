// The QR code by which a phone on the same network sends photos to the project.

import { within } from "../common/address.js";
import { get, request } from "../common/api.js";
import { $, element, onPress } from "../common/dom.js";

function show(links) {
  $("phone").hidden = !links.length;
  $("phone-address").replaceChildren(...links.map(({ url }) => element("option", {}, new URL(url).hostname)));
  $("phone-address").hidden = links.length < 2;
  $("phone-address").onchange = () => {
    const { url, picture } = links[$("phone-address").selectedIndex];
    Object.assign($("phone-code"), { src: picture, alt: url });
  };
  if (links.length) $("phone-address").onchange();
}

export const showPhone = async () => show(await get(within("phone")));

onPress($("scans-phone"), async () => {
  show(await get(within("phone"), { method: "POST" }));
  $("phone").scrollIntoView({ block: "nearest" });
});
onPress($("phone-off"), async () => {
  await request(within("phone"), { method: "DELETE" });
  show([]);
});
