/// Judges by the name and the folders above it, with either slash and in any case.
pub fn is_secret_file(path: &str) -> bool {
    // Windows opens `.env.` and `.env ` as `.env`.
    let mut names = path.trim_end_matches(['.', ' ']).rsplit(['/', '\\']).filter(|name| !matches!(*name, "" | "."));
    let Some(name) = names.next() else { return false };
    let name = name.to_ascii_lowercase();
    let name = original(&name);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_data = matches!(
        extension,
        "" | "json" | "yaml" | "yml" | "toml" | "ini" | "txt" | "conf" | "cfg" | "properties" | "xml" | "csv"
    );
    is_known_name(name)
        || is_key_extension(extension)
        || name.starts_with(".env")
        || name.contains(".env.") && !is_source(extension)
        || name.starts_with("id_") && is_ssh_key(name)
        || name.starts_with("ssh_host_") && name.ends_with("_key")
        || name.starts_with(".dev.vars")
        || name.contains(".tfstate.")
        || is_data && is_secret_stem(stem) && !names.clone().any(is_translations)
        || names.enumerate().any(|(depth, folder)| is_secret_in(folder, name, depth == 0, is_data))
}

/// The name of the file that an editor's or a person's backup was made from.
fn original(mut name: &str) -> &str {
    const BACKUPS: [&str; 9] = ["~", ".bak", ".backup", ".old", ".orig", ".save", ".swp", ".tmp", ".copy"];
    while let Some(shorter) = BACKUPS.iter().find_map(|suffix| name.strip_suffix(suffix)) {
        name = shorter;
    }
    name
}

#[rustfmt::skip]
fn is_known_name(name: &str) -> bool {
    matches!(
        name,
        ".npmrc" | ".netrc" | "_netrc" | ".git-credentials" | ".pypirc" | ".pgpass" | "pgpass.conf" | ".my.cnf"
            | ".mylogin.cnf" | ".htpasswd" | ".dockercfg" | ".dockerconfigjson" | ".s3cfg" | ".boto" | ".ossutilconfig"
            | ".cos.conf" | ".vault-token" | ".vault_pass" | ".terraformrc" | "terraform.rc" | ".flaskenv" | ".authinfo"
            | ".sentryclirc" | "kubeconfig" | "rclone.conf" | "key.properties" | "keystore.properties" | ".credentials"
            | "local.settings.json" | ".bash_history" | ".zsh_history" | ".psql_history" | ".mysql_history"
    )
}

#[rustfmt::skip]
fn is_key_extension(extension: &str) -> bool {
    matches!(
        extension,
        "env" | "pem" | "key" | "p8" | "p12" | "pfx" | "pkcs12" | "pk8" | "ppk" | "jks" | "keystore" | "keytab" | "kdbx"
            | "ovpn" | "tfstate" | "tfvars" | "kubeconfig" | "secret" | "secrets" | "token" | "publishsettings"
    )
}

#[rustfmt::skip]
fn is_source(extension: &str) -> bool {
    matches!(
        extension,
        "ts" | "tsx" | "mts" | "cts" | "js" | "jsx" | "mjs" | "cjs" | "map" | "py" | "rb" | "rs" | "go" | "java" | "kt"
            | "cs" | "c" | "h" | "cpp" | "md" | "html" | "vue" | "snap"
    )
}

fn is_ssh_key(name: &str) -> bool {
    ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"].iter().any(|kind| name.starts_with(kind))
        && !matches!(name.rsplit_once('.'), Some((_, extension)) if extension == "pub" || is_source(extension))
}

/// `secrets.prod`, `.credentials`, `gcp-service-account`.
fn is_secret_stem(stem: &str) -> bool {
    let stem = stem.trim_start_matches('.');
    let first = stem.split('.').next().unwrap_or(stem);
    let last = stem.rsplit(['.', '-', '_']).next().unwrap_or(stem);
    !stem.ends_with("schema")
        && ([first, last].iter().any(|word| matches!(*word, "secret" | "secrets" | "credentials" | "tfvars" | "tfrc"))
            || matches!(first, "accesskey" | "api_key" | "apikey" | "api-key" | "api_keys")
            || stem.ends_with("_accesskeys")
            || ["client_secret", "service-account-key", "service_account", "serviceaccountkey", "firebase-adminsdk"]
                .iter()
                .any(|part| stem.contains(part)))
}

fn is_translations(folder: &str) -> bool {
    ["locales", "locale", "i18n"].iter().any(|known| folder.eq_ignore_ascii_case(known))
}

fn is_secret_in(folder: &str, name: &str, is_parent: bool, is_data: bool) -> bool {
    let is = |known: &str| folder.eq_ignore_ascii_case(known);
    if is(".ssh") {
        return !matches!(name.rsplit('.').next(), Some("pub" | "known_hosts" | "authorized_keys"));
    }
    is(".gnupg")
        || is(".secrets")
        || is(".envs")
        || is(".password-store")
        || is_data && [".aws", ".azure", ".aliyun", ".tccli", ".kube", ".cloudflared"].into_iter().any(is)
        || is_parent
            && match name {
                "config.json" => is(".docker"),
                "auth.json" => [".codex", ".composer", "composer", "containers", "opencode"].into_iter().any(is),
                "hosts.yml" => is("gh"),
                "credentials.db" | "access_tokens.db" => is("gcloud"),
                "settings.xml" => is(".m2"),
                "gradle.properties" => is(".gradle"),
                "config" => is(".git") || is("secrets"),
                "shadow" => is("etc"),
                _ => is_data && is("secrets"),
            }
}
