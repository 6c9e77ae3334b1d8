#!/usr/bin/env bash
# Stands in for gh in examples and tours, with the same answers every time. tests/cli/github.rs runs the real one.
[[ $1 == api ]] || { echo '[]'; exit; }
printf 'HTTP/1.1 200 OK\r\n\r\n'
case "$5 ${2#repos/*/*/}" in
"GET issues/12")
    echo '{"number":12,"html_url":"https://github.example/o/r/issues/12","title":"Export drops a row",
        "body":"The last one.","state":"open","labels":[{"name":"bug"}],"created_at":"2026-01-05T10:00:00Z"}' ;;
"GET issues/12/comments"*)
    echo '[{"id":1,"body":"Also with one row.","user":{"login":"reporter"},"created_at":"2026-01-05T11:00:00Z"}]' ;;
"GET pulls"*)
    echo '[{"number":13,"html_url":"https://github.example/o/r/pull/13","head":{"ref":"main"}}]' ;;
GET*) echo '[]' ;;
*) echo '{"id":2}' ;;
esac
