import { h } from "../shared/dom.js";
import { language, strings } from "../shared/strings.js";

const t = strings({
  heading: ["This page could be your site.", "这里可以是您的网站。"],
  lead: [
    "The button in the corner is Deskwire’s chat widget. Try it as one of your customers would.",
    "右下角的按钮就是 Deskwire 聊天组件。请以客户的身份试一试。",
  ],
  write: ["Say hello", "打个招呼"],
  writeHow: ["Open the chat and write a message, or drop in a file.", "打开对话，发送消息，或拖入文件。"],
  answer: ["Answer it", "回复消息"],
  answerHow: ["Open the engineer’s link that the server printed.", "打开服务器启动时给出的工程师链接。"],
  embed: ["Add it to your site", "添加到网站"],
  embedHow: ["List your site in allowed_origins, and add this tag.", "将网站加入 allowed_origins，再添加此标签。"],
});

const steps = /** @type {const} */ (["write", "answer", "embed"]).map((step) =>
  h("li", {}, h("h2", {}, t(step)), h("p", {}, t(`${step}How`))),
);
const tag = h("code", {}, `<script src="${location.origin}/widget.js" async></script>`);
const brand = h("p", { class: "brand" }, "Deskwire");

document.documentElement.lang = language();
document.body.prepend(
  h("main", {}, brand, h("h1", {}, t("heading")), h("p", {}, t("lead")), h("ol", {}, ...steps), tag),
);
