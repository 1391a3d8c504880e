//! The table of places where well-known programs take a secret with no telling name before it.

/// Where a pattern is matched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// Right after its anchor, which starts a word unless it ends a cookie's name.
    After,
    /// From the start of the word that holds its anchor.
    Word,
    /// So that it ends at its anchor.
    Before,
}

/// What a pattern's group holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Password,
    /// `user:password`, or a token in place of the user.
    Login,
    /// A token, or a `user:password` whose user is as secret as the rest.
    Licence,
    Key,
    Cookie,
}

pub struct Phrase {
    /// Literals of three bytes or more.
    pub anchors: &'static [&'static str],
    pub place: Place,
    /// `§` is the value, with or without quotes; `…` is any arguments; `␣` is the gap after a flag;
    /// `¶` is the end of a line; and `⏎` is a line break with the margin after it.
    pub pattern: &'static str,
    pub holds: Holds,
}

const fn after(anchors: &'static [&'static str], pattern: &'static str, holds: Holds) -> Phrase {
    Phrase { anchors, place: Place::After, pattern, holds }
}

const fn word(anchors: &'static [&'static str], pattern: &'static str, holds: Holds) -> Phrase {
    Phrase { anchors, place: Place::Word, pattern, holds }
}

const fn before(anchors: &'static [&'static str], pattern: &'static str, holds: Holds) -> Phrase {
    Phrase { anchors, place: Place::Before, pattern, holds }
}

use Holds::{Cookie, Key, Licence, Login, Password};

#[rustfmt::skip]
pub const PHRASES: &[Phrase] = &[
    // Flags
    after(&["mysql", "mariadb", "mycli", "7z ", "7za ", "unrar "], "…-p§", Password),
    after(&["mongo", "sshpass", "login ", "cqlsh", "cypher-shell", "rabbitmqadmin", "mycli", "mydumper", "smbmap"],
        "…-p(?:␣)?§", Password),
    after(&["redis-cli", "redis-benchmark", "valkey-cli", "keydb-cli"], "…-a␣§", Password),
    after(&["sqlcmd", "SQLCMD", "bcp ", "osql ", "isql ", "tsql ", "mosquitto_", "ipmitool", "zip ", "unzip "],
        "…-P(?:␣)?§", Password),
    after(&["ldap", "-generic-password", "-internet-password"], "…-w␣§", Password),
    after(&["openssl"], "…(?:-k␣|pass:)§", Password),
    after(&["ssh-keygen"], "…-[NP]␣§", Password),
    after(&["xfreerdp"], "…/p:§", Password),
    after(&["smbclient", "rpcclient"], r#"…-U(?:␣)?["']?[^\s%]+%§"#, Password),
    after(&["lftp"], r#"…-u␣["']?[^\s,]+,§"#, Password),
    after(&["curl"], "…(?:-[sSfLkvi]*[uU](?:␣)?|--(?:proxy-)?user␣)§", Login),
    after(&["http ", "https "], "…(?:-a|--auth)␣§", Login),
    // Arguments
    after(&["mysqladmin"], "…password␣§", Password),
    after(&["htpasswd"], r"(?: +-\w+)*? +-\w*n\w*(?: +-\w+| +\d+)* +[\w.@-]+ +§", Password),
    after(&["htpasswd"], r"(?: +-\w+)*? +-\w*b\w*(?: +-\w+| +\d+)* +\S+ +[\w.@-]+ +§", Password),
    after(&["rabbitmqctl"], r"…(?:add_user|change_password|authenticate_user) +\S+ +§", Password),
    before(&[" /add", " /ADD"], r"(?i:net user) +[\w.-]+ +§", Password),
    after(&["ConvertTo-SecureString "], r"(?:-String +)?§ +-AsPlainText", Password),
    after(&["vault login "], "§", Key),
    after(&["sqlplus", "expdp", "impdp"], r#"…\w+/([^\s@"']+)@"#, Password),
    before(&["chpasswd"], r#"echo +["']?[\w.-]+:([^\s"']+)["']? *\| *(?:sudo +)?"#, Password),
    before(&["--password-stdin", "--with-token", "sudo -S"], r"(?:echo(?: +-n)?|printf) +§ *\|[^\n|]*", Password),
    // Rails and Bundler
    after(&["omniauth :", "omniauth(:", "provider :"], r#"\w+,(?: *|⏎)[^,\n]+,(?: *|⏎)["']([^\s"']+)["']"#, Key),
    after(&["attr_encr"], r#"[^\n]*? key: *["']([^"'\n]+)["']"#, Key),
    after(&["bundle config"], r"(?: +set)?(?: +--\w+)* +(?:https?://)?[\w-]+(?:\.[\w-]+)+\S* +§", Licence),
    after(&["BUNDLE_"], r#"[A-Z0-9_:/]*__[A-Z0-9_/.-]+["']?(?:=|: +)§"#, Licence),
    after(&["/.bundle/config): "], "§", Licence),
    // Settings
    after(&["requirepass", "masterauth", "rootpw", "bindpw", "auth_pass"], r"[ \t]+§¶", Password),
    after(&[" on >", " on ~* >"], r"§(?: +[~+&]|¶)", Password),
    after(&["machine "], r"\S+(?: +|⏎)login +\S+(?: +|⏎)password +§", Password),
    // `.pgpass`, whose lines are `host:port:database:user:password`, perhaps behind grep's prefix.
    word(&[":543", ":643", ":654", ":1543", ":2506", ":*:"],
        concat!(r"(?:[^:\s]*pgpass[:-]|[^:\s]+:\d+:|\d+[:-])?[+#]?",
            r#"[\w./*-]+:(?:\d{4,5}|\*):[\w*-]+:[\w*.@-]+:((?:\\:|[^\s:"'`])+)¶"#), Password),
    before(&["@tcp(", "@unix("], r#"\w:([^\s"':]+)"#, Password),
    // Statements
    after(&["IDENTIFIED ", "identified "], r#"(?i:(?:with +\S+ +)?by) +(?:'([^'\n]+)'|"([^"\n]+)"|(\w+);)"#, Password),
    after(&["PASSWORD FOR "], r"\S+ *= *'([^'\n]+)'", Password),
    after(&["> AUTH ", "> auth "], r"(?:[\w-]+ +)?§¶", Password),
    after(&["basic_auth", "BasicAuth", "auth=(", "db.auth("],
        r#"[ (]*["'][^"'\n]+["'], *["']([^"'\n]+)["']\)?(?:[,)]|¶)"#, Password),
    // Addresses and cookies
    after(&["X-Amz-Signature=", "X-Goog-Signature=", "&Signature="], r"([\w%+/=~-]+)", Key),
    after(&["_session=", "sessionid=", "SESSID=", "SESSIONID=", ".sid="], r"([\w%+/=.:|~-]+)", Cookie),
    after(&["_session\""], r#",(?: *|⏎)"value": *"([^\s"]+)""#, Cookie),
    after(&["\tTRUE\t", "\tFALSE\t"], r#"\d+\t[^\t\n]+\t([^\s"]+)"#, Cookie),
];
