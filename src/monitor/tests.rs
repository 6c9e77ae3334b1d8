//! Keys in, screens out, on a real store. `TD_UPDATE_SNAPSHOTS=1` rewrites the files in `snapshots/`.

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::KeyCode;
use ratatui::style::Color;
use unicode_width::UnicodeWidthStr;

use super::state::State;
use super::{act, board, draw, keys, load};
use crate::engine::{App, Writer};
use crate::model::session::Caller;
use crate::model::task::Task;
use crate::model::values::{LogType, Priority, Status};
use crate::query::{self, Expr};
use crate::repo::home::Home;
use crate::work::handoff::log;
use crate::work::tasks::edit::Edit;
use crate::work::workflow::{claims, closing};

struct Desk {
    folder: tempfile::TempDir,
    state: State,
}

fn create(w: &Writer, title: &str) -> anyhow::Result<Task> {
    crate::api::tasks::create(w, &Edit { title: Some(title.into()), ..Edit::default() })
}

impl Desk {
    fn empty() -> Desk {
        let mut desk = Desk { folder: tempfile::tempdir().unwrap(), state: State::default() };
        desk.refresh();
        desk
    }

    fn busy() -> Desk {
        let mut desk = Desk::empty();
        let long = "修复解析器在处理很长的中文标题时出现的错误".repeat(2);
        for title in [&long, "Ship 🚀 the Починить release", "Clear \x1b[2J the screen", "Write the manual"]
        {
            desk.app("lead").write(|w| create(w, title)).unwrap();
        }
        for (agent, title, entry) in [
            ("ada", "Retry failed uploads", Some((LogType::Blocker, "No key for\nthe bucket"))),
            ("bo", "Page the audit log", Some((LogType::Question, "Keep 30 days or 90?"))),
            ("cy", "Cache the avatars", None),
        ] {
            let app = desk.app(agent);
            let task = app.write(|w| create(w, title)).unwrap();
            app.write(|w| claims::start(w, &task, claims::Start { force: false, reason: None })).unwrap();
            app.write(|w| match entry {
                Some((kind, text)) => log::note(w, &task, kind, text, None, None).map(drop),
                None => closing::submit(w, &w.load(task.id)?, None, None).map(drop),
            })
            .unwrap();
        }
        desk.refresh();
        desk
    }

    fn app(&self, name: &str) -> App {
        let root = self.folder.path();
        let mut app = App::at(Some(root), Default::default(), crate::api::upkeep::UPKEEP).unwrap();
        (app.repo, app.home) = (None, Home { root: root.into(), local: root.join("local"), implied: true });
        app.with_caller(Caller {
            key: name.into(),
            actor: name.into(),
            agent: format!("explicit_{name}"),
            shared: false,
        })
    }

    fn refresh(&mut self) {
        load::refresh(&self.app("lead"), &mut self.state).unwrap();
        self.load_board();
    }

    fn load_board(&mut self) {
        while std::mem::take(&mut self.state.board_is_due) {
            let view = self.state.view.clone();
            self.state.show(view.clone(), board::load(&self.app("lead"), &view).unwrap());
        }
    }

    fn press(&mut self, typed: &str) -> &mut Desk {
        for key in typed.chars() {
            let code = match key {
                '\n' => KeyCode::Enter,
                '\t' => KeyCode::Tab,
                '\x1b' => KeyCode::Esc,
                key => KeyCode::Char(key),
            };
            if let Some(request) = keys::press(&mut self.state, code.into()) {
                act::perform(Ok(self.app("lead")), &mut self.state, request);
            }
            self.load_board();
        }
        self
    }

    fn buffer(&mut self, width: u16, height: u16) -> Buffer {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| draw::draw(frame, &mut self.state)).unwrap().buffer.clone()
    }

    /// The screen at 80x24, with ids made alike.
    fn screen(&mut self) -> String {
        let mut text = String::new();
        for cells in self.buffer(80, 24).content.chunks(80) {
            let (mut line, mut at) = (String::new(), 0);
            while let Some(cell) = cells.get(at) {
                line += cell.symbol();
                at += cell.symbol().width().max(1);
            }
            text = text + line.trim_end() + "\n";
        }
        regex_lite::Regex::new("td-[0-9a-f]{6}").unwrap().replace_all(&text, "td-000000").into()
    }

    fn shows(&mut self, wanted: &str) {
        let screen = self.screen();
        assert!(screen.contains(wanted), "no {wanted:?} in\n{screen}");
    }

    fn matches(&mut self, name: &str) {
        let path = format!("{}/src/monitor/snapshots/{name}.txt", env!("CARGO_MANIFEST_DIR"));
        let screen = self.screen();
        if std::env::var_os("TD_UPDATE_SNAPSHOTS").is_some() {
            std::fs::write(&path, &screen).unwrap();
        }
        assert!(std::fs::read_to_string(&path).unwrap() == screen, "{path} differs from\n{screen}");
    }

    fn selected(&self) -> Task {
        self.app("lead").read(|r| r.load(self.state.target().unwrap().task)).unwrap()
    }
}

#[test]
fn screens_match_their_snapshots() {
    Desk::empty().matches("empty");
    let mut desk = Desk::busy();
    desk.matches("busy");
    desk.press("?").matches("help");
    desk.press("\x1b/title ~ uploads\n").matches("filtered");
}

#[test]
fn keys_act_on_the_store() {
    let mut desk = Desk::busy();
    desk.press("js").shows("Keep 30 days or 90?\nAnswer on td-");
    desk.press("90 days\n").shows("Needs you 2");
    desk.press("a").shows("Cache the avatars\nApprove td-");
    desk.press("\x1b");
    let review = desk.selected();
    desk.press("p0\ncLooks right\n\n").shows("Looks right");
    desk.press("a\n").shows("Approved td-");
    let task = desk.app("lead").read(|r| r.load(review.id)).unwrap();
    assert_eq!((task.status(), task.priority()), (Status::Closed, Priority::P0));
    Desk::busy().press("GrNo test\n").shows("Rejected: No test");
}

#[test]
fn a_refusal_keeps_what_was_typed() {
    let mut desk = Desk::busy();
    desk.press("aShip it\n").shows("not in review");
    desk.shows("): Ship it");
    desk.press("\x1b/priority = P9\n").shows("Filter: priority = P9");
    assert_eq!(desk.state.view.filter, "");
}

#[test]
fn the_selection_stays_on_its_task_and_a_long_list_says_what_it_left_out() {
    let mut desk = Desk::busy();
    let before = desk.press("\tj").selected().id;
    let urgent = Edit { title: Some("Urgent".into()), priority: Some(Priority::P0), ..Edit::default() };
    desk.app("ada").write(|w| crate::api::tasks::create(w, &urgent)).unwrap();
    desk.app("ada").write(|w| (0..200).try_for_each(|_| create(w, "Later").map(drop))).unwrap();
    desk.refresh();
    assert_eq!(desk.selected().id, before);
    desk.press("G").shows("Only 200 of 205");
    desk.press("\t").shows("P0 td-000000 Urgent");
}

#[test]
fn colour_is_optional_and_any_size_can_be_drawn() {
    let mut desk = Desk::busy();
    for colour in [true, false] {
        desk.state.colour = colour;
        assert_eq!(desk.buffer(80, 24).content.iter().any(|cell| cell.fg != Color::Reset), colour);
    }
    for keys in ["\t", "\nG", "a界界界界界界界界界界界界界界界界界界界界\n"] {
        desk.press(keys);
        for (width, height) in [(0, 0), (1, 1), (39, 24), (40, 14), (41, 15), (200, 60)] {
            let is_drawn =
                desk.buffer(width, height).content.first().is_some_and(|cell| cell.symbol() == "─");
            assert_eq!(is_drawn, width >= 40);
        }
    }
}

#[test]
fn keys_work_while_the_board_loads_and_an_overtaken_board_is_not_shown() {
    let mut desk = Desk::busy();
    let old = desk.state.view.clone();
    keys::press(&mut desk.state, KeyCode::Right.into());
    desk.state.show(old.clone(), board::load(&desk.app("lead"), &old).unwrap());
    desk.shows("Loading…");
    keys::press(&mut desk.state, KeyCode::Char('c').into());
    desk.shows("Select a task first");
    desk.load_board();
    desk.shows("> P2 td-000000 Retry failed uploads");
}

#[test]
fn a_filter_finds_what_the_command_line_does() {
    let mut desk = Desk::busy();
    for filter in ["the", "not uploads", "title ~ log or priority = P2", "id ~ td- and blocked", "sort:title"]
    {
        desk.press(&format!("\x1b/{filter}\n"));
        let count = |status: &Status| {
            desk.app("lead").read(|r| {
                let wanted = Expr::all([Expr::living(*status), query::parse(filter, r)?.filter]);
                r.store.count_tasks(&wanted, &r.now)
            })
        };
        let counts = Status::ALL.iter().map(|status| count(status).unwrap()).collect::<Vec<_>>();
        assert_eq!((desk.state.view.filter.as_str(), &desk.state.counts), (filter, &counts));
    }
}
