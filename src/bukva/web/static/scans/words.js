// The phrases of adding scans, here and on a phone.

export default {
  chooseScans: ["Choose the filled forms", "Выберите заполненные бланки"],
  scansHint: [
    "or drop files or folders here: PDF, JPEG, PNG, TIFF, HEIC",
    "или перетащите сюда файлы или папки: PDF, JPEG, PNG, TIFF, HEIC",
  ],
  chooseFolder: ["A whole folder…", "Целую папку…"],
  takePhoto: ["Take a photo", "Сфотографировать"],
  fromPhone: ["From a phone…", "С телефона…"],
  addCopies: ["The {} {file|files} given as the form", "Те же, что на шаге «Бланк» ({})"],
  added: ["{} {file|files} added.", "{} {файл добавлен|файла добавлено|файлов добавлено}."],
  known: ["Already in the project: {}.", "Уже были в проекте: {}."],
  unsent: [
    "Not added: {}. Give the same files again, and only those are taken.",
    "Не добавлено: {}. Выберите те же файлы ещё раз — добавятся только недостающие.",
  ],
  scansNeedProject: ["Scans can be added only to a project.", "Сканы можно добавлять только в проект."],
  unreadable: ["{}: the file cannot be opened", "{}: не удаётся открыть файл"],
  formsRead: ["Forms read", "Прочитано бланков"],
  fieldsPending: ["Fields to review", "Полей для проверки"],
  pagesTroubled: ["Pages that need you", "Страниц с вопросами"],
  pagesSkipped: ["Blank pages and copies", "Пустых страниц и повторов"],
  toReviewStep: ["Next: review", "Дальше: проверка"],
  toResults: ["Next: results", "Дальше: итоги"],
  adviceTitle: ["For a good reading", "Чтобы читалось лучше"],
  adviceScanner: [
    "Scan in grey or colour, at 200 to 300 dpi. Any way up will do.",
    "Сканируйте в сером или цвете, 200–300 точек на дюйм. Класть лист можно любой стороной вверх.",
  ],
  advicePhoto: [
    "In a photo, get the whole sheet into the frame, flat and out of the shade.",
    "На фото лист должен быть виден целиком, лежать ровно и не в тени.",
  ],
  adviceLater: [
    "You can add more at any time. No page is counted twice.",
    "Добавлять можно в любое время: одна страница дважды не засчитается.",
  ],

  phoneTitle: ["Point the phone's camera at this code", "Наведите камеру телефона на код"],
  phoneAddress: ["This computer's address", "Адрес этого компьютера"],
  phoneNote: [
    "The phone must be on the same Wi-Fi. It can only send photos, for an hour, and sees nothing of the project. They travel unencrypted, so use a network that you trust. If Windows asks, allow access.",
    "Телефон должен быть в той же сети Wi-Fi. В течение часа он сможет отправлять снимки, но самого проекта не увидит. Снимки идут без шифрования, поэтому пользуйтесь надёжной сетью. Если Windows спросит, разрешите доступ.",
  ],
  phoneOff: ["Disconnect the phone", "Отключить телефон"],
  fromGallery: ["Choose photos", "Выбрать из галереи"],
  sending: ["Sending…", "Отправляем…"],
  sentPhotos: ["Sent: {}. Take the next.", "Отправлено: {}. Снимайте следующий."],
  noConnection: [
    "The computer does not answer. Check the Wi-Fi, and that the code is still on its screen.",
    "Компьютер не отвечает. Проверьте Wi-Fi и то, что код ещё на его экране.",
  ],
  sendAgain: ["Send again", "Отправить ещё раз"],
};
