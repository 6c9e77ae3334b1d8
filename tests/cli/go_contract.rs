//! Our JSON against the Go td's own outputs: every key of theirs, with the same type.

use std::collections::HashMap;

use serde_json::Value;

use crate::world::{World, shared};

/// A caller, a sample's name (or `-`), and the command. `=X` remembers the id that it returns, as `$X`.
const SCRIPT: &str = "
alice error-no-database list
alice - init
alice - config set review.required true
alice epic-create=E epic create An_epic
alice create=A create A_feature -t feature -p P1 --points 3 -l x,y --parent $E -d Text --acceptance Text --due 2031-02-01
alice -=B create A_task --parent $E -d Text
alice -=C create Another_task --due 2031-01-01
alice -=D create A_third_task
alice -=F task create A_fourth_task
alice - dep add $B $A
alice dep dep $B
alice dep-blocking dep $A --blocking
alice depends-on depends-on $B
alice blocked-by blocked-by $A
alice critical-path critical-path
alice update update $B --priority P1
alice ready ready
alice next next
alice - session Alice
alice whoami whoami
alice start start $A
alice focus focus $A
alice log log --decision A_choice
alice link link $A README.md
alice files files $A
alice check-handoff-needed check-handoff
alice check-handoff check-handoff
alice usage usage
alice handoff handoff $A --done x --remaining y --decision z --uncertain w
alice - comment $A A_remark
alice - comments add $A Another_remark
alice comments comments $A
alice block block $C --reason Why
alice blocked blocked
alice show show $A
alice context context $A
alice show-many show $A $B
alice show-children show $E --children
alice status status
alice current current
alice list list
alice search search feature
alice query query status_=_open
alice query-output-json query status_=_open -o json
alice tree tree $E
alice epic-list epic list
alice task-list task list
alice unblock unblock $C
alice defer defer $D 2030-01-01
alice unlink unlink $A README.md
alice review review $A
alice in-review in-review
alice error-self-approve approve $A
bob reviewable reviewable
bob reject reject $A -m Why
bob - start $A
bob - review $A
carol approve-record-only approve $A --record-only -m Why
carol approve approve $A -m Why
carol show-closed show $A
carol reopen reopen $A
carol start-many start $C $F
carol unstart unstart $C
carol unfocus unfocus
carol error-self-close close $F
dave close close $C -m Why
carol - delete $D
carol deleted deleted
carol - restore $D
carol - dep rm $B $A
carol last last
carol - undo
carol - ws start Replay
carol - ws tag $B $D
carol - ws log Started
carol ws-current ws current
carol ws-list ws list
carol - board create Mine -q labels_~_x
carol board-list board list
carol - board move Mine $A 1
carol board-show board show Mine
carol note-add=N note add Ideas -c Text
carol note-list note list
carol note-show note show $N
carol note-edit note edit $N -c New
carol note-delete note delete $N
carol note-restore note restore $N
carol session-list session list
carol session-cleanup session cleanup
carol info info
carol export export
carol version version --check=false
carol workflow workflow
carol feature-list feature list
carol errors errors
carol error-not-found show td-000000
carol error-invalid-input create Four_points --points 4
carol error-unknown-flag list --nope
carol error-bad-query query status_=_(
alice error-start-claimed start $F
";

/// Every path in a value with the types found there. The items of a list share one path.
fn shape(value: &Value, path: String, found: &mut Vec<(String, &'static str)>) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "text",
        Value::Array(items) => {
            items
                .iter()
                .for_each(|item| shape(item, format!("{path}[]"), found));
            "list"
        }
        Value::Object(keys) => {
            keys.iter()
                .for_each(|(key, item)| shape(item, format!("{path}.{key}"), found));
            "object"
        }
    };
    found.push((path, kind));
}

#[test]
#[ignore = "needs the shared data"]
fn our_json_has_every_key_of_every_sample() {
    let folder = shared("data/go-td/json");
    let (world, outside) = (World::new(), World::bare_folder());
    let (mut ids, mut checked, mut missing) = (HashMap::new(), Vec::new(), Vec::new());
    for line in SCRIPT.trim().lines() {
        let words: Vec<_> = line.split(' ').collect();
        let (sample, remembered) = words[1].split_once('=').unwrap_or((words[1], ""));
        let args: Vec<String> = words[2..]
            .iter()
            .map(|word| ids.get(*word).cloned().unwrap_or(word.replace('_', " ")))
            .collect();
        let args: Vec<_> = args.iter().map(String::as_str).chain(["--json"]).collect();
        let ran = if sample == "error-no-database" {
            &outside
        } else {
            &world
        }
        .as_agent(words[0])
        .run(&args);
        assert_eq!(
            ran.code,
            Some(sample.starts_with("error-").into()),
            "{line}: {ran:?}"
        );
        let ours = ran.json();
        ids.extend(
            ours["id"]
                .as_str()
                .map(|id| (format!("${remembered}"), id.to_owned())),
        );
        if sample == "-" {
            continue;
        }
        let text = std::fs::read_to_string(folder.join(format!("{sample}.json"))).unwrap();
        let mut documents: Vec<Value> = serde_json::Deserializer::from_str(&text)
            .into_iter()
            .map(Result::unwrap)
            .collect();
        // Where the Go td prints several documents, we print one list of them.
        let theirs = if documents.len() == 1 {
            documents.remove(0)
        } else {
            documents.into()
        };
        assert_eq!(ours["error"]["code"], theirs["error"]["code"], "{line}");
        let (mut wanted, mut found) = (Vec::new(), Vec::new());
        shape(&theirs, String::new(), &mut wanted);
        shape(&ours, String::new(), &mut found);
        missing.extend(
            wanted
                .into_iter()
                .filter(|key| !found.contains(key))
                .map(|key| format!("{sample}: {key:?}")),
        );
        checked.push(format!("{sample}.json"));
    }
    missing.sort();
    missing.dedup();
    assert_eq!(missing, [""; 0]);
    // These two record faults of the Go td, and the commands succeed here.
    checked.extend(["task-create.json".into(), "error-undo-dep-rm.json".into()]);
    let samples = std::fs::read_dir(folder)
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap());
    assert_eq!(
        samples
            .filter(|name| name.ends_with(".json") && !checked.contains(name))
            .collect::<Vec<_>>(),
        [""; 0]
    );
}
