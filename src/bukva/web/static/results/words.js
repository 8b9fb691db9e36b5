// The phrases of the table, the pages and the exam.

export default {
  search: ["Search", "Поиск"],
  status: ["Status", "Состояние"],
  allRows: ["All forms", "Все бланки"],
  readyRows: ["Done", "Готовые"],
  fileColumn: ["File", "Файл"],
  score: ["Score", "Балл"],
  nothingMatches: ["Nothing matches.", "Ничего не найдено."],
  doubtsLeft: [
    "{} {field is|fields are} doubtful, and yellow here. Click one, or review them in turn →",
    "{} {поле|поля|полей} под сомнением, они жёлтые. Нажмите на любое или проверьте все по порядку →",
  ],

  "kind.failed": ["Not read", "Не прочитаны"],
  "kind.unmatched": ["A page is missing", "Не хватает страниц"],
  "kind.unconfirmed": ["To confirm", "Подтвердить"],
  "kind.copy": ["Copies", "Повторы"],
  "kind.blank": ["Blank", "Пустые"],
  "advice.none": ["Every page is in its place.", "Все страницы на своих местах."],
  "advice.form": [
    "The pages of this form. Click one to enlarge it.",
    "Страницы этого бланка. Нажмите, чтобы увеличить.",
  ],
  "advice.failed": [
    "These gave no row. Scan or photograph each again, whole and flat, add it, and delete the failed one. If it is no form of yours, just delete it.",
    "Эти страницы не попали в таблицу. Отсканируйте или снимите их заново, целиком и ровно, добавьте, а неудачные удалите. Если это не ваш бланк, просто удалите.",
  ],
  "advice.unmatched": [
    "These forms lack a page. Pick those that are one person's and join them, or add a scan of the missing page.",
    "В этих бланках не хватает страниц. Отметьте страницы одного человека и соедините их или добавьте скан недостающей.",
  ],
  "advice.unconfirmed": [
    "bukva cannot be sure that each of these is one person's, and of this very form. Look, then confirm it or part its pages.",
    "Программа не уверена, что это страницы одного человека и именно этого бланка. Посмотрите и подтвердите или разделите.",
  ],
  "advice.copy": [
    "These pages were added twice. Only the first counts, so there is nothing to do; you may delete them.",
    "Эти страницы добавлены дважды. Учитывается только первая, так что делать ничего не нужно; повторы можно удалить.",
  ],
  "advice.blank": [
    "There is nothing on these pages, so they were passed over. If one should have writing, scan it again, darker.",
    "На этих страницах ничего нет, они пропущены. Если на какой-то должны быть записи, отсканируйте её заново, потемнее.",
  ],
  pickToJoin: ["Pick", "Отметить"],
  join: ["Join the picked into one form", "Соединить отмеченные в один бланк"],
  part: ["Take out of this form", "Отделить"],
  parted: [
    "The page is now by itself, under “A page is missing”.",
    "Страница отделена. Она в разделе «Не хватает страниц».",
  ],
  confirmForm: ["All is right", "Всё верно"],
  confirmFile: ["Confirm the whole file", "Подтвердить весь файл"],
  confirmed: ["Forms confirmed: {}.", "Подтверждено бланков: {}."],
  regroup: ["Group as bukva would", "Собрать автоматически"],
  regrouped: ["The pages are grouped automatically again.", "Страницы снова собраны автоматически."],
  openFields: ["Fields", "Поля"],
  deletePages: ["Delete for good?", "Удалить навсегда?"],
  deleteFormNote: [
    "The form's row, pictures and corrections go. Your own original file stays.",
    "Пропадут строка таблицы, изображения и исправления этого бланка. Ваш исходный файл останется.",
  ],
  deletePageNote: [
    "The page leaves this list. Your own original file stays.",
    "Страница исчезнет из списка. Ваш исходный файл останется.",
  ],
  deleted: ["Deleted.", "Удалено."],

  keyTitle: ["The key: right answers", "Ключ: верные ответы"],
  keyNote: [
    "Only for exams and tests. Type the answers, or upload your key from Excel. Scores follow at once, and after every correction.",
    "Нужен только для контрольных и экзаменов. Впишите ответы или загрузите свой ключ из Excel. Баллы посчитаются сразу и будут меняться с каждым исправлением.",
  ],
  saveKey: ["Save the key", "Сохранить ключ"],
  addVariant: ["Add a variant", "Добавить вариант"],
  uploadKey: ["From a file…", "Из файла…"],
  deleteKey: ["Delete the key", "Удалить ключ"],
  deleteKeyQuestion: ["Delete the key?", "Удалить ключ?"],
  deleteKeyNote: [
    "The scores go. The answers and corrections stay.",
    "Баллы пропадут. Ответы и исправления останутся.",
  ],
  keyUnsaved: [
    "The key is not saved. Save it or discard the changes first.",
    "Ключ не сохранён. Сначала сохраните его или сбросьте изменения.",
  ],
  keyHelp: ["How to write answers", "Как записывать ответы"],
  keyHelpSeveral: [
    "Several right answers: 12|21. 0,5 equals 0.50, and Е equals Ё.",
    "Несколько верных ответов: 12|21. Записи 0,5 и 0.50, Е и Ё равны.",
  ],
  keyHelpOrder: [
    "Digits in any order: put “любой” in the column “Порядок”.",
    "Цифры в любом порядке: напишите «любой» в столбце «Порядок».",
  ],
  keyHelpPoints: [
    "“Баллы” is a task's points, 1 if empty. 2/1 gives 2, or 1 for one mistake.",
    "«Баллы» — цена задания, по умолчанию 1. Запись 2/1 даёт 2 балла, а за одну ошибку 1.",
  ],
  keyHelpPaste: [
    "A column copied from Excel can be pasted whole.",
    "Столбец из Excel можно вставить целиком.",
  ],
  scores: ["Scores", "Баллы"],
  scoresSummary: [
    "{} {paper|papers}; the mean score is {} out of {}.",
    "{} {работа|работы|работ}, средний балл {} из {}.",
  ],
  unscored: ["Not scored, as the variant is unknown: {}.", "Без балла, так как неясен вариант: {}."],
  scoresMayChange: [
    "Scores may still change: {} {field awaits|fields await} review →",
    "Баллы ещё могут измениться: {} {поле ждёт|поля ждут|полей ждут} проверки →",
  ],
  seeScores: ["Each pupil's score →", "Балл каждого ученика →"],
  tasks: ["Tasks", "Задания"],
  "column.variant": ["Variant", "Вариант"],
  "column.task": ["Task", "Задание"],
  "column.rightAnswer": ["Answer", "Ответ"],
  "column.shareRight": ["Right", "Справились"],
  "column.wrongAnswers": ["Commonest mistakes", "Частые ошибки"],
};
