#!/usr/bin/env bash
# Runs Dovecot and Mailpit on loopback for the user "desk", prints "ready", and stops them when its
# input closes. Dovecot asks TOKEN_URL/check whether an OAuth token is good.
# Usage: mail.sh FOLDER IMAP_PORT IMAPS_PORT SMTP_PORT API_PORT PASSWORD TOKEN_URL
set -euo pipefail
folder=$1 imap=$2 imaps=$3 smtp=$4 api=$5 password=$6 token_url=$7
PATH=$PATH:/usr/sbin
type dovecot mailpit openssl >/dev/null
cd "$folder"

key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
openssl req -x509 "${key[@]}" -subj /CN=ca -keyout ca.key -out ca.pem 2>/dev/null
openssl req -x509 "${key[@]}" -subj /CN=mail -keyout mail.key -out mail.pem -CA ca.pem -CAkey ca.key \
  -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE 2>/dev/null

# Dovecot keeps no mail as root.
if ((EUID == 0)); then user=nobody; else user=$(id -un); fi
group=$(id -gn "$user")
mkdir -p home/Maildir/{cur,new,tmp}
chmod 755 .
chown -R "$user:$group" home
echo "desk:$password" >mailpit.users
echo "desk:{PLAIN}$password" >dovecot.users
echo "tokeninfo_url = $token_url/check?token=" >oauth.conf
cat >dovecot.conf <<CONF
base_dir = $folder/run
state_dir = $folder/state
log_path = $folder/dovecot.log
protocols = imap
listen = 127.0.0.1
default_internal_user = $user
default_internal_group = $group
default_login_user = $user
first_valid_uid = 1
mail_location = maildir:~/Maildir
maildir_very_dirty_syncs = no
ssl_cert = <$folder/mail.pem
ssl_key = <$folder/mail.key
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
passdb {
  driver = oauth2
  mechanisms = xoauth2
  args = $folder/oauth.conf
}
passdb {
  driver = passwd-file
  mechanisms = plain
  args = $folder/dovecot.users
}
userdb {
  driver = static
  args = uid=$user gid=$group home=$folder/home allow_all_users=yes
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  inet_listener imap {
    port = $imap
  }
  inet_listener imaps {
    port = $imaps
  }
}
CONF

trap 'jobs -p | xargs -r kill; wait' EXIT
dovecot -F -c dovecot.conf >&2 &
mailpit --quiet --disable-version-check --smtp-disable-rdns --database mailpit.db \
  --listen "127.0.0.1:$api" --smtp "127.0.0.1:$smtp" --smtp-auth-file mailpit.users \
  --smtp-tls-cert mail.pem --smtp-tls-key mail.key --smtp-require-starttls >&2 &
for port in "$imap" "$smtp" "$api"; do
  until (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do
    ((SECONDS < 60)) || exit 1
    sleep 0.1
  done
done
echo ready
read -r || true
