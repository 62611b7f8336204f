"""What recall knows of languages other than English: their grammar words, and those of programming in general."""

import re

# They are not stop words, since some are words in English too.
SMALL_WORDS = """auf aus bei bitte das dass dem den der des die diese ein eine einen es fur ich im ist kann mit nicht
    oder sich sie sind und von wer werden wie wir wird wo zu zum zur au aux avec ce cette dans de du elle en est et
    il je la le les ne nous ou par pas pour que qui se sont sur un une vous al com como con cual da del dos el
    em esta este las lo los na nao para por su um uma una che di gli non sono dat een het niet op van voor zijn"""

# These two are split into terms only for a text that is not all ASCII.
OTHER_SMALL_WORDS = """без бы был была было быть вот все вы где да для до его если есть еще же за из или их как какой
    когда кто ли меня мне можно можешь мы на надо наш не нет но нужно он она они от по пожалуйста после почему при
    спасибо так там теперь то только тут ты уже чем через что чтобы это этот эту давай"""
OTHER_TRADE = """ветка версия вызов данные делать добавить добавь документация запрос запускать запусти запустить
    значение изменение изменить имя исправить исправь использовать класс код команда комментарий коммит метод модуль
    написать напиши новый обновить обнови объяснить объясни ошибка параметр переменная посмотри проверить проверка
    проверь проект работать сборка сделать сделай создать создай список строка тест тип удалить удали файл функция
    代码 文件 函数 方法 变量 参数 测试 错误 问题 修复 修改 添加 增加 删除 更新 运行 执行 使用 检查 提交 分支 项目 功能
    实现 创建 生成 返回 数据 配置 文档 注释 版本 命令 类型 模块 重构 优化 失败 继续 解释 时间 名字 内容 处理 支持
    コード ファイル テスト エラー バグ メソッド クラス コメント コミット ブランチ データ 関数 変数 引数 修正 追加 削除
    変更 実行 実装 確認 作成 説明 設定 機能 問題 失敗 処理 名前 必要 場合
    코드 파일 함수 변수 테스트 오류 에러 버그 문제 수정 추가 삭제 변경 실행 구현 확인 작성 생성 사용 설명 설정 기능 커밋
    브랜치 데이터 클래스 메서드 주석 문서 이름 실패 처리 작업 계속 진행 필요"""

_GRAMMAR = (
    # Chinese: pronouns, question words and particles.
    "我们|你们|他们|这个|那个|这些|这里|哪里|哪个|为什么|什么|怎么样|怎么|如何|时候|多少|多久|可以|能不能|需要|应该|一个"
    "|一下|没有|是否|现在|然后|帮我|谢谢|[的了吗呢吧啊是在我你请把被给和也都就还这那里谁么]",
    # Japanese writes its grammar in hiragana. A text with nothing else is left as it is.
    "(?<=[^ぁ-ゟ])[ぁ-ゟ]+|^[ぁ-ゟ]+(?=[^ぁ-ゟ])",
    # Korean: what follows a noun of two or more syllables, then verb endings and question words.
    "(?<=\\w{2})(?:[하해합했한할되된됩돼됐될입인]\\w*|(?:에서|으로|부터|까지|에게|[은는이가을를에의로도만과와]){1,3})\\b",
    "\\b(?:언제|어디|어떻|어떤|무엇|누가|누구|얼마|우리|이거|이것|그거|그리고|다시|[하해합했되돼됩있없주줘])\\w{0,3}\\b",
    "(?:습?니다|나요|세요|어요|까요|줘)\\b",
    # Thai. A pair of its letters is in too many words to be listed, so words of programming are taken out as well.
    "การ|ความ|ที่|ได้|ไม่|ให้|ของ|และ|หรือ|เป็น|แล้ว|ต้อง|อยู่|นี้|นั้น|กับ|จาก|ด้วย|ช่วย|หน่อย|ครับ|ค่ะ|ไหม|อะไร|อย่างไร"
    "|ยังไง|เมื่อไหร่|เมื่อไร|เท่าไหร่|เท่าไร|ทำไม|ไหน|ใคร|เรา|ขอบคุณ|โค้ด|ไฟล์|ฟังก์ชัน|ตัวแปร|ทดสอบ|แก้ไข|เพิ่ม|เขียน",
)


def without_grammar(text: str) -> str:
    """Scripts without spaces are compared in pairs of letters, so their grammar would match as well as a subject."""
    return text if text.isascii() or max(text) < "\u0e00" else re.sub("|".join(_GRAMMAR), " ", text)
