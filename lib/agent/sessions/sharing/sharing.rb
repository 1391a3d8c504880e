# frozen_string_literal: true

module Agent
  module Sessions
    # The methods of {Sessions} for sharing a session, and for finding what should not be shared.
    module Sharing
      # Writes a session's prompts, replies, tool calls and tool results. Redaction is best effort.
      # @param session [Session, String] a session, or anything that {Queries#find} takes
      # @param to [String, Pathname, #write, nil] a path to write atomically with mode 0600, or a stream
      # @param format [Symbol, nil] one of {Export::FORMATS}; by default the path's extension decides, else Markdown
      # @param force [Boolean] replace the file if it exists
      # @option options [Boolean] :redact (true) replace secrets with placeholders
      # @option options [Boolean] :anonymize (false) hide the home folder, the user name and e-mail addresses
      # @option options [Array<String, Regexp>] :patterns regular expressions for more to hide
      # @option options [Boolean] :thinking (false) add the model's thinking
      # @option options [Boolean] :subagents (false) add the conversations of its subagents
      # @option options [Boolean] :images (false) embed images in place of their placeholders
      # @option options [Boolean] :context (false) add system messages and what the agent injected
      # @option options [Boolean] :tools (true) keep tool calls and their results
      # @option options [Integer] :last only the last so many turns
      # @option options [Prices, Hash, String, Pathname] :prices for the estimate in HTML
      # @return [Export::Report, String] the report, or without +to+ the document
      # @raise [OutputError] if the file exists or cannot be written
      # @example
      #   Agent::Sessions.export("latest", to: "session.html", anonymize: true).redactions
      def export(session, to: nil, format: nil, force: false, **options)
        homes = options.delete(:homes)
        session = find(session, homes:, **options.slice(:env)) unless session.respond_to?(:uid)
        write_out(Export.new(session, format: format || format_for(to, :markdown), **options), to, force)
      end

      # Writes a row for each message of every session that fits, oldest session first, and of each subagent once.
      # A secret that one session gives away is hidden in all.
      # @param to [String, Pathname, #write, nil] see {#export}
      # @param format [Symbol, nil] +:jsonl+, or +:json+; by default the path's extension decides, else JSONL
      # @param on_trouble [#call] gets a {Troubles} for what could not be listed; by default, +Kernel#warn+ does
      # @param options [Hash] those of {#export}, and the filters of {Selection#initialize}
      # @return [Export::Report, String] the report, or without +to+ the rows
      # @example
      #   Agent::Sessions.export_all(to: "history.jsonl", since: "30d", tools: false)
      def export_all(to: nil, format: nil, force: false, on_trouble: :warn.to_proc, **options)
        filters = options.slice(:agent, :project, :here, :since, :until, :homes, :now)
        selection = Selection.new(orphans: true, **filters, **options.slice(:env))
        export = Export.new(selection.to_a.reverse, format: format || format_for(to, :jsonl),
                                                    **options.except(*filters.keys), subagents: true)
        selection.troubles_with.give_to(on_trouble)
        write_out(export, to, force)
      end

      # Finds the secrets in all that the stores hold, prompt histories and spilled output included.
      # It changes nothing, and never opens an agent's own credentials.
      # @param limit [Integer, nil] the most secrets to give
      # @param on_trouble [#call] gets a {Troubles} for what could not be read; by default, that goes to +Kernel#warn+
      # @param options [Hash] +progress:+, and the filters of {Selection#initialize}
      # @return [Array<Secret>] one for each distinct secret, those of the newest sessions first
      # @example
      #   Agent::Sessions.secrets(since: "30d").each { |secret| puts "#{secret.kind} #{secret.preview}" }
      def secrets(limit: nil, on_trouble: :warn.to_proc, **options)
        found, troubles = SecretScan.new(**options).run
        troubles.give_to(on_trouble)
        limit ? found.first(limit) : found
      end

      private

      def path?(target) = target.is_a?(String) || target.is_a?(Pathname)

      def format_for(target, usual)
        path?(target) ? Export::EXTENSIONS.fetch(File.extname(target).b.downcase, usual) : usual
      end

      def write_out(export, target, force)
        return export.save(target, force:) if path?(target)
        return export.each_piece { |text| target.write(text) } if target

        (+"").tap { |document| export.each_piece { |text| document << text }.troubles.warn }
      end
    end
  end
end
