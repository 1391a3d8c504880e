//! The table of secrets that are known by their own shape. `docs/export.md` lists the kinds.

/// Where an anchor stands in its secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// At the start.
    Prefix,
    /// At the start, and so common in names that it does not count after `-`, `_` or `.`.
    CommonPrefix,
    /// After a first run of letters and digits.
    Inside,
}

pub struct Provider {
    pub kind: &'static str,
    /// Space-separated literals of three bytes or more, one of which is in every match. One may
    /// end in a choice of characters, as `[abc]`.
    pub anchors: &'static str,
    pub place: Place,
    /// For a prefix, what follows it; otherwise the whole. A group narrows the secret to itself.
    /// `@` is short for a letter or digit, and `%` for one of those, `-` or `_`.
    pub pattern: &'static str,
}

impl Provider {
    pub fn literals(&self) -> Vec<String> {
        let expand = |anchor: &str| match anchor.trim_end_matches(']').split_once('[') {
            Some((stem, choices)) => choices.chars().map(|last| format!("{stem}{last}")).collect(),
            None => vec![anchor.to_owned()],
        };
        self.anchors.split(' ').flat_map(expand).collect()
    }
}

const fn prefix(kind: &'static str, anchors: &'static str, pattern: &'static str) -> Provider {
    Provider { kind, anchors, place: Place::Prefix, pattern }
}

const fn common(kind: &'static str, anchors: &'static str, pattern: &'static str) -> Provider {
    Provider { kind, anchors, place: Place::CommonPrefix, pattern }
}

const fn inside(kind: &'static str, anchors: &'static str, pattern: &'static str) -> Provider {
    Provider { kind, anchors, place: Place::Inside, pattern }
}

/// A bot token begins with the bot's decimal id in base64.
const DISCORD_IDS: &str = "MT[AEIMQUYcgk] Mj[AEIMQUYcgk] Mz[AEIMQUYcgk] ND[AEIMQUYcgk] NT[AEIMQUYcgk] \
    Nj[AEIMQUYcgk] Nz[AEIMQUYcgk] OD[AEIMQUYcgk] OT[AEIMQUYcgk]";

/// Where two rows match the same text, the earlier one names it. Lengths are lower bounds
/// wherever the prefix is distinctive, because providers lengthen their keys without notice.
#[rustfmt::skip]
pub const PROVIDERS: &[Provider] = &[
    // AI
    prefix("anthropic-key", "sk-ant-", "%{20,}"),
    prefix("openrouter-key", "sk-or-", "%{32,}"),
    prefix("langfuse-key", "sk-lf-", "%{32,}"),
    prefix("openai-key", "sk-proj- sk-svcacct- sk-admin- sk-None-", "%{20,}"),
    prefix("openai-key", "sk-", r"(?:%{20,}T3BlbkFJ%{20,}|@{48}\b)"),
    common("sk-api-key", "sk-", "%{20,}"),
    prefix("xai-key", "xai-", "@{40,}"),
    prefix("groq-key", "gsk_", "@{40,}"),
    prefix("huggingface-token", "hf_ api_org_", "@{30,}"),
    prefix("replicate-token", "r8_", "%{35,}"),
    prefix("perplexity-key", "pplx-", "@{40,}"),
    prefix("cerebras-key", "csk-", "@{40,}"),
    common("fireworks-key", "fw_", "@{22,}"),
    prefix("together-key", "tgp_v1_", "%{40,}"),
    prefix("nvidia-key", "nvapi-", "%{40,}"),
    prefix("langsmith-key", "lsv2_pt_ lsv2_sk_", r"\w{32,}"),
    prefix("pinecone-key", "pcsk_", r"\w{40,}"),
    prefix("tavily-key", "tvly-", "%{28,}"),
    common("elevenlabs-key", "sk_", r"[0-9a-f]{48}\b"),
    prefix("sourcegraph-token", "sgp_ sgamp_", r"\w{40,}"),
    // Cloud
    prefix("aws-access-key-id", "AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}\b"),
    prefix("aws-session-token", "IQoJb3JpZ2lu FwoGZXIvYXdz FQoGZXIvYXdz", "[@+/]{80,}={0,2}"),
    prefix("aws-bedrock-key", "ABSKQmVkcm9ja0FQSUtleS bedrock-api-key-", "[@+/]{60,}={0,2}"),
    prefix("google-api-key", "AIza", "%{30,}"),
    prefix("google-oauth-token", "ya29.", r"(?:[a-z]\.)?%{30,}"),
    prefix("google-oauth-token", "1//0", "%{40,}"),
    prefix("google-client-secret", "GOCSPX-", "%{24,}"),
    prefix("azure-key", "AccountKey= SharedAccessKey=", "([@+/]{40,}={0,2})"),
    inside("azure-key", "JQQJ99", r"@{52}JQQJ99@{26}\b"),
    inside("azure-client-secret", "7Q~ 8Q~", "@{1,4}Q~[%~.]{30,33}[%~]"),
    prefix("azure-sas-token", "&sig= ?sig=", r"((?:[@+/]|\x252[BbFf]){43}(?:=|\x253[Dd]))"),
    prefix("alibaba-access-key-id", "LTAI", r"@{16,20}\b"),
    prefix("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", "@{60,}"),
    prefix("cloudflare-token", "cfut_ cfat_ cfk_", "@{40,}"),
    prefix("heroku-key", "HRKU-", "%{32,}"),
    prefix("vercel-token", "vcp_ vck_ vci_ vca_ vcr_ vercel_blob_rw_", r"\w{24,}"),
    prefix("netlify-token", "nfp_ nfc_ nfo_ nfu_", "@{32,}"),
    prefix("fly-token", "fo1_ fm1r_ fm1a_ fm2_lJ", "[%+/]{40,}={0,2}"),
    prefix("render-key", "rnd_", "@{26,}"),
    prefix("supabase-key", "sbp_ sb_secret_", "%{28,}"),
    prefix("planetscale-token", "pscale_tkn_ pscale_pw_ pscale_oauth_", "%{30,}"),
    prefix("neon-key", "napi_", "@{48,}"),
    prefix("databricks-token", "dapi", r"[0-9a-f]{32}(?:-\d)?\b"),
    prefix("vault-token", "hvs. hvb. hvr.", "%{24,}"),
    inside("terraform-token", ".atlasv1.", r"@{14}\.atlasv1\.%{40,}"),
    prefix("pulumi-token", "pul-", r"[0-9a-f]{40}\b"),
    prefix("doppler-token", "dp.pt. dp.st. dp.sa. dp.ct.", r"(?:%{1,35}\.)?@{40,}"),
    prefix("tailscale-key", "tskey-", "%{24,}"),
    prefix("1password-token", "ops_eyJ", "[%+/]{100,}={0,2}"),
    prefix("age-key", "AGE-SECRET-KEY-1", "@{50,}"),
    // Code hosting and developer services
    prefix("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", "@{30,}"),
    prefix("github-token", "github_pat_", r"\w{40,}"),
    prefix("gitlab-token", "glpat- gldt- glrt- glptt- glcbt- gloas- glsoat- glagent- glft- glimt- GR1348941",
        r"%{20,}(?:\.[0-9a-z]{2}\.[0-9a-z]{9}\b|\.[0-9a-z]{9}\b)?"),
    prefix("bitbucket-token", "ATBB BBDC-", "[@+/]{28,}"),
    prefix("atlassian-token", "ATATT3x ATCTT3x", "%{40,}(?:=@{8})?"),
    prefix("circleci-token", "CCIPAT_ CCIPRJ_", r"\w{40,}"),
    prefix("buildkite-token", "bkua_", "@{40,}"),
    prefix("sonar-token", "squ_ sqp_ sqa_", r"[0-9a-f]{40}\b"),
    prefix("sentry-token", "sntrys_ sntryu_", r"[\w+/=]{40,}"),
    prefix("grafana-token", "glsa_ glc_", r"[\w+/]{32,}={0,2}"),
    prefix("newrelic-key", "NRAK- NRII-", "%{27,}"),
    prefix("postman-key", "PMAK-", "%{50,}"),
    prefix("linear-key", "lin_api_ lin_oauth_", "@{32,}"),
    prefix("notion-token", "ntn_", "@{40,}"),
    common("notion-token", "secret_", r"@{43}\b"),
    prefix("figma-token", "figd_", "%{36,}"),
    common("airtable-token", "pat", r"@{14}\.[0-9a-f]{64}\b"),
    prefix("mapbox-token", "sk.eyJ", r"%{20,}\.%{20,}"),
    // Packages
    prefix("npm-token", "npm_", "@{32,}"),
    prefix("pypi-token", "pypi-", "%{50,}"),
    prefix("rubygems-key", "rubygems_", "[0-9a-f]{40,}"),
    common("crates-io-token", "cio", r"@{32}\b"),
    common("nuget-key", "oy2", r"[a-z0-9]{43}\b"),
    prefix("docker-token", "dckr_pat_ dckr_oat_", "%{24,}"),
    prefix("jfrog-token", "AKCp cmVmdGtuOjAx", "@{48,}"),
    // Chat and mail
    prefix("slack-token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xoxe.xoxb- xoxe.xoxp- xapp-", "[@-]{18,}"),
    prefix("slack-webhook", "hooks.slack.com/", "(?:services|workflows|triggers)/(?:[A-Z0-9]+/){2,3}(@{20,})"),
    prefix("discord-webhook", "discord.com/api/ discordapp.com/api/", r"(?:v\d+/)?webhooks/\d+/(%{40,})"),
    common("discord-token", DISCORD_IDS, r"%{20,25}\.%{6}\.%{27,}"),
    inside("telegram-token", ":AA", r"(?:bot)?(\d{8,12}:AA%{30,})"),
    prefix("teams-webhook", "/IncomingWebhook/", r"([0-9a-f]{32})\b"),
    common("twilio-key", "SK[0123456789abcdef]", r"[0-9a-f]{31}\b"),
    prefix("sendgrid-key", "SG.", r"%{16,32}\.%{30,}"),
    common("mailgun-key", "key-", r"[0-9a-f]{32}\b"),
    inside("mailchimp-key", "-us", r"[0-9a-f]{32}-us\d{1,2}\b"),
    prefix("brevo-key", "xkeysib- xsmtpsib-", "%{64,}"),
    common("resend-key", "re_", r"@{8}_@{24}\b"),
    // Payments
    prefix("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_", "@{16,}"),
    prefix("stripe-webhook-secret", "whsec_", "[@+/]{24,}={0,2}"),
    prefix("square-token", "sq0atp- sq0csp-", "%{22,}"),
    common("square-token", "EAAA", r"%{60}\b"),
    prefix("braintree-token", "access_token$production$ access_token$sandbox$", r"@{16}\$@{32}"),
    prefix("shopify-token", "shpat_ shpca_ shppa_ shpss_", "@{32,}"),
    // Any issuer
    prefix("jwt", "eyJ", r"%{8,}={0,2}\.(?:%*\.%{16}\.%{8,}\.%{22,}|%{3,}={0,2}\.%{8,})"),
];
