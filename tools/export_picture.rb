# frozen_string_literal: true

require "erb"
require "fileutils"
require "open3"
require "tmpdir"
require_relative "../test/support/homes"

# Takes the README's picture of an HTML export, with headless Chromium.
class ExportPicture
  include Homes

  PICTURE = File.join(ROOT, "tools/export_picture.png")
  SAMPLE = "codex/0.177.3"
  SESSION = "01a2ab7a-52dd"
  SIZE = "1200,830"
  BROWSERS = %w[chromium chromium-browser].freeze
  FLAGS = %w[--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
             --disable-component-update --disable-sync --hide-scrollbars --force-device-scale-factor=1.25].freeze

  def take
    use_samples(SAMPLE)
    page = write("session.html", with_edits_open(Agent::Sessions.export(SESSION, format: :html, env:)))
    FileUtils.cp(screenshot(page), PICTURE)
  ensure
    FileUtils.rm_rf(home)
  end

  private

  # As after a click on each.
  def with_edits_open(html)
    html.gsub(%r{<details class="tool">.*?</details>}m) do |call|
      call.include?('class="diff"') ? call.sub("<details", "<details open") : call
    end
  end

  def screenshot(page)
    picture = path("picture.png")
    url = "file://#{page.split("/").map { |name| ERB::Util.url_encode(name) }.join("/")}"
    flags = [*FLAGS, *("--no-sandbox" if Process.euid.zero?), "--user-data-dir=#{Dir.mktmpdir("profile", home)}"]
    log, status = Open3.capture2e(env, browser, *flags, "--window-size=#{SIZE}", "--screenshot=#{picture}", url)
    status.success? && File.size?(picture) ? picture : abort("Chromium took no picture:\n#{log}")
  end

  def browser
    programs = ENV.fetch("PATH", "").split(File::PATH_SEPARATOR).product(BROWSERS).map { |names| File.join(*names) }
    programs.find { |program| File.file?(program) && File.executable?(program) } || abort("Chromium is not on PATH.")
  end
end
